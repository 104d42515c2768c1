# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# make [O=<dir>] [ONLY='<glob>'] [SEED=<number>] check
#
# Tests the driver's pure files. A file here is named after the one that it tests.

O ?= ../../build/unit
ONLY ?= *
SEED ?= 1

check: $(O)/unit
	@$< '$(ONLY)' '$(SEED)'

include pure.mk

$(O)/unit: $(pure_objects) $(patsubst %.c,$(O)/%.o,$(wildcard *.c)) $(O)/stores_x86.o
	$(CC) $(flags) $(CFLAGS) -o $@ $^

$(O)/%.o: %.S | $(headers)
	$(AS) --fatal-warnings --noexecstack -o $@ $<

.PHONY: check
