# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

# Until it became an auxiliary driver, bnxt_re unregistered every device with its
# driver id when it was unloaded. No header shows that, but this export went with it.
ifneq ($(shell grep -sw bnxt_ulp_probe $(objtree)/Module.symvers),)
ccflags-y += -DSRN_BNXT_RE_UNREGISTERS_BY_ID
endif
