/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the soak and the tests of bad input share. */
#ifndef SELFTEST_STEADY_H
#define SELFTEST_STEADY_H

#include "firmware.h"

#define FIRST_USER	1001
#define SECOND_USER	1002

/* The soak excuses other failures of a program whose adapter it has disturbed. */
#define BROKEN(fmt, ...) FAIL("broken: " fmt, ##__VA_ARGS__)

/* session.c */

/* A kind of connection that the soak makes, uses and wrecks. Wreck 0 does no harm. */
struct session_ops {
	void (*open)(void *session);
	void (*run_batch)(void *session, int wreck);
	void (*close)(void *session);
	int batch_size;
	int wrecks;
};

/* Runs several sessions in turn, each with its state in @session. */
void run_sessions(const struct session_ops *ops, void *session);
/* Pauses after the empty poll number @polls, and returns false once @deadline has passed. */
bool may_still_complete(const struct node *node, int polls, double deadline);

/* user.c */

/* Gives up root for good, and opens both devices anew. */
void become_user(uid_t uid);
/* Runs @function in a process of that user's. */
pid_t start_as_user(uid_t uid, void (*function)(void));
/* Whether the process has ended. It must have succeeded. */
bool has_finished(pid_t pid, bool wait);
/* The sum of the counters that name a reason, without flushes and probes. */
u64 count_reasons(const struct node *node);

#endif
