# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

CHECK = scripts/launch check $(if $(KERNEL),--kernel '$(KERNEL)') \
	$(if $(BACKEND),--backend '$(BACKEND)') \
	$(if $(RDMA_CORE),--rdma-core '$(RDMA_CORE)') \
	$(if $(TIMEOUT),--timeout '$(TIMEOUT)') \
	$(if $(DEBUG),--debug) $(if $(FULL),--full)

.PHONY: guest-modules selftests

guest-modules:
	@$(CHECK) modules

selftests:
	@$(CHECK) selftests $(TESTS)
