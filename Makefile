# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# "make" builds the modules; Kbuild says how. The other targets are described
# in Documentation/install.md and Documentation/testing.md.

KVER ?= $(shell uname -r)
PREFIX ?= /usr/local
KDIR ?= /lib/modules/$(KVER)/build

# These come from make's command line only; environments often hold a DEBUG.
$(foreach name,BACKEND DEBUG DEV FULL KERNEL MINUTES PEER RDMA_CORE RECORD \
	SEED TESTS TIMEOUT,$(eval $(name) :=))

CHECK = scripts/launch check $(if $(KERNEL),--kernel '$(KERNEL)') \
	$(if $(BACKEND),--backend '$(BACKEND)') \
	$(if $(RDMA_CORE),--rdma-core '$(RDMA_CORE)') \
	$(if $(TIMEOUT),--timeout '$(TIMEOUT)') \
	$(if $(SEED),--seed '$(SEED)') $(if $(MINUTES),--minutes '$(MINUTES)') \
	$(if $(DEBUG),--debug) $(if $(FULL),--full)
CHECKS = bench demo guest-modules lint selftests test test-all test-command \
	test-debug test-harness test-install test-outside test-unit \
	fuzz soak test-check

.PHONY: modules clean headers install uninstall purge deb check $(CHECKS)

modules clean: headers
	$(if $(word 2,$(CURDIR)),$(error The kernel cannot build modules in a folder whose path has a space))
	$(MAKE) -C '$(KDIR)' M='$(CURDIR)' $@

headers:
	@scripts/packaging/check-kernel '$(KVER)' '$(KDIR)'

install: headers
	@scripts/packaging/install $@ '$(PREFIX)' '$(KVER)' '$(KDIR)'

uninstall purge:
	@scripts/packaging/install $@ '$(PREFIX)'

deb:
	@scripts/packaging/deb

check:
	@tests/check/run $(if $(DEV),--dev '$(DEV)') $(if $(PEER),--peer '$(PEER)') \
		$(if $(RECORD),--record '$(RECORD)') $(TESTS)

# Only there does rxe work across namespaces.
bench: KERNEL := 7.3

$(CHECKS):
	@$(CHECK) $@ $(TESTS)
