# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# make [O=<dir>] [ONLY='<glob>'] [SEED=<number>] check
#
# Builds the driver's pure files, as they are, for user space and tests them
# under sanitizers. A file here is named after the one that it tests.

O ?= ../../build/unit
TOP := ../..
ONLY ?= *
SEED ?= 1

tested := core/diag/cause.c core/diag/profile_text.c core/doorbell/decode_x86.c \
	  core/inject/rule_text.c \
	  $(addprefix core/roce/,envelope.c header.c icrc.c run.c) \
	  $(foreach vendor,mlx5 mlx4 bnxt_re mana,hw/$(vendor)/cqe.c hw/$(vendor)/wqe.c)
# shim/kernel.h stands in for all of these, so they are made empty. Any other
# <linux/...> is the C library's copy of the kernel's own.
shimmed := $(addprefix linux/,bits.h compiler.h crc32.h ctype.h export.h \
	   kernel.h overflow.h ptrace.h sizes.h string.h) \
	   net/checksum.h rdma/ib_verbs.h

CFLAGS ?= -O1 -g
# The kernel is compiled with these two -fno options as well.
flags := -std=gnu11 -D_GNU_SOURCE -fno-strict-aliasing -fno-strict-overflow \
	 -Wall -Werror -fsanitize=address,undefined -fno-sanitize-recover=all \
	 -include shim/kernel.h -I$(O)/include -I$(TOP)/include \
	 -I$(TOP)/drivers -I$(TOP)/drivers/core \
	 '-DEXPORT_SYMBOL_GPL(name)=' -MMD -MP

headers := $(addprefix $(O)/include/,$(shimmed))
objects := $(patsubst %.c,$(O)/drivers/%.o,$(tested)) \
	   $(patsubst %.c,$(O)/%.o,$(wildcard *.c shim/*.c)) $(O)/stores_x86.o

check: $(O)/unit
	@$< '$(ONLY)' '$(SEED)'

$(O)/unit: $(objects)
	$(CC) $(flags) $(CFLAGS) -o $@ $^

$(O)/drivers/%.o: $(TOP)/drivers/%.c Makefile | $(headers)
	@mkdir -p $(@D)
	$(CC) $(flags) $(CFLAGS) -c -o $@ $<

$(O)/%.o: %.c Makefile | $(headers)
	@mkdir -p $(@D)
	$(CC) $(flags) $(CFLAGS) -c -o $@ $<

$(O)/%.o: %.s | $(headers)
	$(AS) --fatal-warnings --noexecstack -o $@ $<

$(headers):
	@mkdir -p $(@D)
	@touch $@

-include $(objects:.o=.d)

.PHONY: check
