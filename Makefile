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

.PHONY: modules clean headers install uninstall check $(CHECKS)

modules clean: headers
	$(if $(word 2,$(CURDIR)),$(error The kernel cannot build modules in a folder whose path has a space))
	$(MAKE) -C '$(KDIR)' M='$(CURDIR)' $@

headers:
	@test -f '$(KDIR)/Makefile' || { \
		echo 'No kernel headers in $(KDIR): install linux-headers-$(KVER) (kernel-devel on Fedora) or set KDIR.' >&2; \
		exit 1; }

install: headers
	@scripts/dkms install '$(KVER)' '$(KDIR)'
	@rm -rf '$(PREFIX)/lib/softrnic'
	@cd scripts && for file in softrnic_cli/*.py softrnic_cli/*/*.py; do \
		install -Dm644 $$file '$(PREFIX)/lib/softrnic/'$$file || exit; done
	@install scripts/softrnic '$(PREFIX)/lib/softrnic'
	@mkdir -p '$(PREFIX)/bin'
	@ln -sf ../lib/softrnic/softrnic '$(PREFIX)/bin'

uninstall:
	@scripts/dkms uninstall
	@rm -rf '$(PREFIX)/lib/softrnic' '$(PREFIX)/bin/softrnic'

check:
	@tests/check/run $(if $(DEV),--dev '$(DEV)') $(if $(PEER),--peer '$(PEER)') \
		$(if $(RECORD),--record '$(RECORD)') $(TESTS)

# Only there does rxe work across namespaces.
bench: KERNEL := 7.3

$(CHECKS):
	@$(CHECK) $@ $(TESTS)
