# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Stop early, with one sentence, on a kernel that cannot run softrnic.

# Cleaning reads the Kbuild files without the kernel's configuration.
ifdef CONFIG_CC_VERSION_TEXT

ifndef CONFIG_X86_64
$(error softrnic runs on x86-64 only, and this kernel is built for $(SRCARCH))
endif

ifeq ($(shell [ $$(($(VERSION) * 1000 + $(PATCHLEVEL))) -lt 6001 ] && echo old),old)
$(error softrnic needs Linux 6.1 or later, and this kernel is $(VERSION).$(PATCHLEVEL))
endif

srn-options := MODULES INET IPV6 NETFILTER CRC32 CRC_T10DIF CONFIGFS_FS EVENTFD PCI \
	       INFINIBAND INFINIBAND_USER_ACCESS INFINIBAND_USER_MEM INFINIBAND_VIRT_DMA \
	       INFINIBAND_ON_DEMAND_PAGING
srn-missing := $(strip $(foreach o,$(srn-options),$(if $(CONFIG_$(o)),,CONFIG_$(o))))
ifneq ($(srn-missing),)
$(error softrnic needs a kernel built with $(srn-missing), which this one lacks)
endif

endif
