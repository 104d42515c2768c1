# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# Compiles the driver's pure files, as they are, for user space and under
# sanitizers. The unit tests and the fuzzers include this, after setting O.

TOP := ../..
SHIM := $(TOP)/tests/unit/shim

pure := core/lib/copy.c core/lib/error_info.c core/lib/profile_text.c \
	core/doorbell/decode_arm64.c core/doorbell/decode_x86.c core/inject/rule_text.c \
	$(addprefix core/proto/,burst.c header.c icrc.c net_header.c) \
	hw/mlx5/umr.c hw/mlx5/devx/command.c \
	$(foreach vendor,mlx5 mlx4 bnxt_re mana,hw/$(vendor)/cqe.c hw/$(vendor)/wqe.c)
pure_objects := $(patsubst %.c,$(O)/drivers/%.o,$(pure)) $(O)/shim/kernel.o

# shim/kernel.h stands in for all of these, so they are made empty. Any other
# <linux/...> is the C library's copy of the kernel's own.
shimmed := $(addprefix linux/,bits.h build_bug.h compiler.h crc32.h ctype.h \
	   export.h inet.h kernel.h overflow.h ptrace.h sizes.h string.h) \
	   asm/barrier.h net/checksum.h rdma/ib_verbs.h
headers := $(addprefix $(O)/include/,$(shimmed))

CFLAGS ?= -O1 -g
# The kernel is compiled with these two -fno options as well.
flags := -std=gnu11 -D_GNU_SOURCE -fno-strict-aliasing -fno-strict-overflow \
	 -Wall -Werror -fsanitize=address,undefined -fno-sanitize-recover=all \
	 -include $(SHIM)/kernel.h -I$(O)/include -I$(TOP)/include \
	 -I$(TOP)/drivers -I$(TOP)/drivers/core \
	 '-DEXPORT_SYMBOL_GPL(name)=' -MMD -MP
makefiles := $(MAKEFILE_LIST)

define compile
@mkdir -p $(@D)
$(CC) $(flags) $(CFLAGS) -c -o $@ $<
endef

$(O)/drivers/%.o: $(TOP)/drivers/%.c $(makefiles) | $(headers)
	$(compile)

$(O)/shim/%.o: $(SHIM)/%.c $(makefiles) | $(headers)
	$(compile)

$(O)/%.o: %.c $(makefiles) | $(headers)
	$(compile)

$(headers):
	@mkdir -p $(@D)
	@touch $@

-include $(pure_objects:.o=.d) $(wildcard $(O)/*.d)
