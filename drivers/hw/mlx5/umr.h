/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* UMR WQEs, which edit keys, and the lists of entries that they share with CREATE_MKEY. */
#ifndef SRN_MLX5_UMR_H
#define SRN_MLX5_UMR_H

#include "wqe.h"

/* A list of entries, either plain or as a repeated block. It points into the caller's bytes. */
struct mlx5_key_list {
	const struct cx_data *entries;
	u32 count;
	u32 rounds;
	bool repeated;
};

/* Parses the list in @units units at @from, less the zeros that pad it. */
int srn_mlx5_read_key_list(struct mlx5_key_list *list, const void *from, u32 units,
			   struct srn_error_info *errinfo);
struct srn_key_entry srn_mlx5_key_entry(const struct mlx5_key_list *list, u32 n);

/* Parses what follows the control segment. */
int srn_mlx5_read_umr(struct cx_reader *r, struct srn_parsed_wqe *parsed);

#endif
