/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef SRN_COMPAT_DMA_BUF_H
#define SRN_COMPAT_DMA_BUF_H

#include <linux/dma-buf.h>
#include <linux/module.h>

#include "compat/features.h"

#ifndef SRN_HAVE_DMA_BUF_VMAP_UNLOCKED
#define dma_buf_vmap_unlocked	dma_buf_vmap
#define dma_buf_vunmap_unlocked	dma_buf_vunmap
#endif

/* MODULE_IMPORT_NS() takes a word on some kernels, and a string on others. */
#define SRN_IMPORT_DMA_BUF()	MODULE_INFO(import_ns, "DMA_BUF")

#endif
