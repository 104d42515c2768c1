# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

include $(src)/drivers/core/compat/requirements.mk

subdir-ccflags-y += -I$(src)/include

obj-m += drivers/core/
obj-m += drivers/hw/mlx5/
