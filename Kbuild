# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

include $(src)/drivers/core/compat/requirements.mk

subdir-ccflags-y += -I$(src)/include

obj-m += drivers/core/

# Each folder of drivers/hw/ that has a Kbuild is a back end.
srn-backends := $(sort $(wildcard $(src)/drivers/hw/*/Kbuild))
obj-m += $(patsubst %,drivers/hw/%/,$(notdir $(srn-backends:/Kbuild=)))
