# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# make [O=<dir>] [ONLY='<glob>'] [SEED=<number>] [UAPI=<dir>] check
#
# Tests the driver's pure files. A file here is named after the one that it tests.

O ?= ../../build/unit
ONLY ?= *
SEED ?= 1
# The folder that holds the kernel's rdma/ headers, for abi.c.
UAPI ?= /usr/include

check: $(O)/unit
	@$< '$(ONLY)' '$(SEED)'

include pure.mk

$(O)/unit: $(pure_objects) $(patsubst %.c,$(O)/%.o,$(wildcard *.c)) $(O)/stores_x86.o
	$(CC) $(flags) $(CFLAGS) -o $@ $^

# Of what abi.c compares, this constant is the newest: it came in Linux 6.12.
have_uapi := $(shell grep -ls UCNTX_VAR_WQE_SUPPORT $(UAPI)/rdma/bnxt_re-abi.h)
$(O)/abi.o: private flags += $(if $(have_uapi),-DHAVE_UAPI -isystem $(UAPI))
$(O)/abi.o: private flags += -Wno-address-of-packed-member

$(O)/%.o: %.S | $(headers)
	$(AS) --fatal-warnings --noexecstack -o $@ $<

.PHONY: check
