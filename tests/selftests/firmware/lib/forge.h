/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* RoCEv2 packets that are made by hand, from the far address to the near adapter. */
#ifndef SELFTEST_FORGE_H
#define SELFTEST_FORGE_H

#include "selftest.h"

#define BTH		12
#define ICRC		4

/* Call this first. It leaves the process in the far device's namespace. */
void open_sender(void);
/* Stores a big-endian field, and returns the byte after it. */
u8 *put(u8 *to, int bytes, u64 value);
/* Fills in the ICRC of a packet that will be number @segment of its batch. */
void seal(u8 *packet, u32 size, int segment);
/* Sends @count packets of @size bytes each as one batch. */
void send_forged(const u8 *packets, int size, int count);

#endif
