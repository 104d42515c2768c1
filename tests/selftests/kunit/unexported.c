// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The peer needs these stateless parts of the core, which the core does not export. */
#include "lib/copy.c"
#include "proto/burst.c"
#include "proto/header.c"
