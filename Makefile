# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# "make" builds the modules; Kbuild says how. "make help" lists the rest.

KVER ?= $(shell uname -r)
PREFIX ?= /usr/local
KDIR ?= /lib/modules/$(KVER)/build

# These come from make's command line only; environments often hold a DEBUG.
$(foreach name,BACKEND DEBUG DEV FULL GUEST_ARCH KERNEL MINUTES PEER RDMA_CORE \
	RECORD SEED TESTS TIMEOUT TIMING,$(eval $(name) :=))

CHECK = scripts/launch check $(if $(KERNEL),--kernel '$(KERNEL)') \
	$(if $(GUEST_ARCH),--arch '$(GUEST_ARCH)') \
	$(if $(BACKEND),--backend '$(BACKEND)') \
	$(if $(RDMA_CORE),--rdma-core '$(RDMA_CORE)') \
	$(if $(TIMEOUT),--timeout '$(TIMEOUT)') \
	$(if $(TIMING),--timing '$(TIMING)') \
	$(if $(SEED),--seed '$(SEED)') $(if $(MINUTES),--minutes '$(MINUTES)') \
	$(if $(DEBUG),--debug) $(if $(FULL),--full)
CHECKS = bench demo guest-modules lint selftests test test-all test-command \
	test-debug test-harness test-install test-outside test-sanitize test-unit \
	fuzz soak test-arm64 test-check compile_commands.json

.PHONY: modules clean headers install uninstall purge deb rpm check help $(CHECKS)

modules clean: headers
	$(if $(word 2,$(CURDIR)),$(error The kernel cannot build modules in a folder whose path has a space))
	$(MAKE) -C '$(KDIR)' M='$(CURDIR)' $@

headers:
	@scripts/packaging/check-kernel '$(KVER)' '$(KDIR)'

install: headers
	@scripts/packaging/install $@ '$(PREFIX)' '$(KVER)' '$(KDIR)'

uninstall purge:
	@scripts/packaging/install $@ '$(PREFIX)'

deb rpm:
	@scripts/packaging/$@

check:
	@tests/check/run $(if $(DEV),--dev '$(DEV)') $(if $(PEER),--peer '$(PEER)') \
		$(if $(RECORD),--record '$(RECORD)') $(TESTS)

# Only there does rxe work across namespaces.
bench: KERNEL := 7.3

$(CHECKS):
	@$(CHECK) $@ $(TESTS)

define HELP
For this machine (Documentation/install.md):
  modules        build the modules; the default
  clean          remove what that made
  headers        check that the kernel's headers will do
  install        install the modules with DKMS, and the command
  uninstall      remove them
  purge          remove them, and /etc/softrnic
  deb            build the Debian package into build/
  rpm            build the RPM package into build/
  check          test an RDMA device of this machine (Documentation/check.md)

These load modules only in a QEMU guest (CONTRIBUTING.md has their times):
  demo           show an adapter at work
  test           lint, and a spread of the tests; what CI runs
  test-all       every back end on every kernel, with full counts
  lint           style, types, warnings and the rules of the source
  test-unit      the pure parts of the modules, on the host
  fuzz           the parsers under libFuzzer
  selftests      the project's own tests of verbs and adapters
  test-debug     the selftests on the debug kernel
  soak           disturbed traffic and failed allocations, on the debug kernel
  test-outside   rdma-core's tests, perftest, UCX, NVMe and others
  test-sanitize  those of them that are applications, under "softrnic sanitize"
  test-arm64     selftests and outside suites on arm64, with both page sizes
  test-command   the softrnic command
  test-check     "make check", between two guests
  test-harness   the guest runner and the other scripts
  test-install   the package and "make install", on a fresh system; needs sudo
  bench          speed, beside the machine's limits and rxe
  guest-modules  only build the modules for a guest's kernel
  compile_commands.json
                 tell clangd how drivers/ is compiled
  help           print this

Variables for this machine:
  KVER=RELEASE   the kernel to build for (default: the running one)
  KDIR=FOLDER    its headers
  PREFIX=FOLDER  where the command goes (default: /usr/local)
  DEV=DEVICE     what "check" tests
  PEER=HOST      and against which machine
  RECORD=FILE    and where it writes its record

Variables for guests and tests, taken from the command line only:
  KERNEL=SERIES  6.1, 6.12 (the default) or 7.3
  GUEST_ARCH=A   x86-64, arm64 or arm64-16k (default: this machine's)
  BACKEND=NAME   one back end, or rxe as a control
  RDMA_CORE=N    44, 56 (the default) or latest
  TIMING=MODE    immediate, sampled (the default) or late
  DEBUG=1        use the debug kernel, with KASAN, lockdep and kmemleak
  FULL=1         the whole matrix, with full repeat counts
  TESTS='A B'    only these tests or parts
  TIMEOUT=N      seconds for each guest (default: 3600)
  SEED=N         for "fuzz" and "soak"
  MINUTES=N      how long those two run
endef

help:
	@:$(info $(HELP))
