# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Stop early, with one sentence, on a kernel that cannot run softrnic.

# Cleaning reads the Kbuild files without the kernel's configuration.
ifdef CONFIG_CC_VERSION_TEXT

ifneq ($(CONFIG_X86_64)$(CONFIG_ARM64)$(CONFIG_CPU_BIG_ENDIAN),y)
$(error softrnic runs on x86-64 and little-endian arm64, and this kernel is for neither; use a guest (scripts/vm))
endif

srn-options := MODULES INET IPV6 NETFILTER CRC32 CRC_T10DIF CONFIGFS_FS EVENTFD PCI \
	       INFINIBAND INFINIBAND_USER_ACCESS INFINIBAND_USER_MEM INFINIBAND_VIRT_DMA \
	       INFINIBAND_ON_DEMAND_PAGING
srn-missing := $(strip $(foreach o,$(srn-options),$(if $(CONFIG_$(o)),,CONFIG_$(o))))
ifneq ($(srn-missing),)
$(error softrnic needs a kernel built with $(srn-missing), which this one lacks; use another kernel, or a guest (scripts/vm))
endif

endif
