/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the core relies on in every back end's reading of a WQE. */
#ifndef FUZZ_DRAFT_H
#define FUZZ_DRAFT_H

#include <softrnic/reasons.h>
#include <softrnic/work.h>

#include "fuzz.h"

enum layout { CONNECTX_SGES, LITTLE_ENDIAN_SGES };

struct wqe_reader {
	void (*read)(struct srn_parsed_wqe *parsed, struct srn_error_info *errinfo);
	/* The bytes that hold the WQE's segments and inline data. */
	const void *bytes;
	size_t size;
	enum layout layout;
	u32 max_segments;
};

/* Returns the checked draft, or NULL if the reader has refused the WQE. */
const struct srn_parsed_wqe *check_send(const struct wqe_reader *reader);
/* Reads with @read into room for exactly the reader's max_segments. */
void check_recv(const struct wqe_reader *reader, void (*read)(struct srn_recv *recv));

#endif
