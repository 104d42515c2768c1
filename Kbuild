# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

include $(src)/drivers/core/compat/requirements.mk

subdir-ccflags-y += -I$(src)/include

obj-m += drivers/core/
obj-m += drivers/hw/mlx5/
obj-m += drivers/hw/mlx4/
obj-m += drivers/hw/bnxt_re/
obj-m += drivers/hw/mana/
