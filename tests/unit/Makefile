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

$(O)/unit: $(pure_objects) $(patsubst %.c,$(O)/%.o,$(wildcard *.c))
	$(CC) $(flags) $(CFLAGS) -o $@ $^

# Of what abi.c compares, this constant is the newest: it came in Linux 6.12.
have_uapi := $(shell grep -ls UCNTX_VAR_WQE_SUPPORT $(UAPI)/rdma/bnxt_re-abi.h)
$(O)/abi.o: private flags += $(if $(have_uapi),-DHAVE_UAPI -isystem $(UAPI))
$(O)/abi.o: private flags += -Wno-address-of-packed-member

# Each decoder is tested on any host, with what its own assembler has made.
binutils_arm64 := aarch64-linux-gnu-
binutils_x86 := x86_64-linux-gnu-
$(O)/decode_arm64.o $(O)/decode_x86.o: private flags += -Wa,-I$(O)
$(O)/decode_arm64.o: $(O)/stores_arm64.bin
$(O)/decode_x86.o: $(O)/stores_x86.bin

$(O)/stores_%.bin: stores_%.S | $(headers)
	$(binutils_$*)as --fatal-warnings -o $@ $<
	$(binutils_$*)objcopy -O binary -j .rodata $@

.PHONY: check
