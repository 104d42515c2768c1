// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Unprivileged processes, and the refusals that they cause. */
#include <fnmatch.h>
#include <grp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "firmware.h"
#include "steady.h"

#define NO_REASONS "@(*_packets|*_bytes|*_batches|flushed|feature_probed|late_requests)"

void become_user(uid_t uid)
{
	CHECK_OK(setgroups(0, NULL));
	CHECK_OK(setgid(uid));
	CHECK_OK(setuid(uid));
	/* Changing the user has cleared both. */
	CHECK_OK(prctl(PR_SET_DUMPABLE, 1));
	CHECK_OK(prctl(PR_SET_PDEATHSIG, SIGKILL));
	node_open(&near);
	node_open(&far);
}

pid_t start_as_user(uid_t uid, void (*function)(void))
{
	pid_t pid = fork();

	CHECK(pid >= 0);
	if (pid)
		return pid;
	become_user(uid);
	function();
	_exit(EXIT_SUCCESS);
}

bool has_finished(pid_t pid, bool wait)
{
	int status;

	if (!waitpid(pid, &status, wait ? 0 : WNOHANG))
		return false;
	CHECK_EQ(status, 0);
	return true;
}

u64 count_reasons(const struct node *node)
{
	u64 sum = 0;

	for (char **name = own_counters(node); *name; name++)
		if (fnmatch(NO_REASONS, *name, FNM_EXTMATCH))
			sum += read_counter(node, *name);
	return sum;
}
