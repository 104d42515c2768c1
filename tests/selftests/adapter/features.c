// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The table in Documentation/backends.md says what the adapter does. */
#include <stdio.h>
#include <unistd.h>

#include <infiniband/mlx5dv.h>

#include "selftest.h"

#define MAX_FACTS	64
#define MAX_COLUMNS	8

static struct fact {
	const char *name;
	char value[32];
	bool documented;
} facts[MAX_FACTS];

static int fact_count;

static void add_text(const char *name, const char *value)
{
	CHECK(fact_count < MAX_FACTS);
	facts[fact_count].name = name;
	snprintf(facts[fact_count++].value, sizeof(facts->value), "%s", value);
}

static void add_flag(const char *name, bool present)
{
	add_text(name, present ? "yes" : "no");
}

static void add_number(const char *name, const char *fmt, u64 number)
{
	char text[sizeof(facts->value)];

	snprintf(text, sizeof(text), fmt, number);
	add_text(name, number == UINT64_MAX ? "no limit" : text);
}

static void probe_limits(void)
{
	add_number("Vendor id", "0x%04lx", near.attr.vendor_id);
	add_number("Part id", "%lu", near.attr.vendor_part_id);
	add_number("QPs", "%lu", near.attr.max_qp);
	add_number("Queue depth", "%lu", near.attr.max_qp_wr);
	add_number("SGEs per request", "%lu", near.attr.max_sge);
	add_number("Outstanding READs and atomics", "%lu", near.attr.max_qp_rd_atom);
	add_number("CQ entries", "%lu", near.attr.max_cqe);
	add_number("SRQ depth", "%lu", near.attr.max_srq_wr);
	add_number("MR size", "%lu", near.attr.max_mr_size);
	add_number("Message size", "%lu", near.port.max_msg_sz);
}

static bool has_qp_type(enum ibv_qp_type type)
{
	struct ibv_qp_init_attr_ex attr;
	struct end end;

	end_prepare(&end, &near, CONFIG(.type = type, .size = PAGE));
	attr = end_qp_attr(&end);
	return ibv_create_qp_ex(near.ctx, &attr);
}

static bool has_gid_type(enum ibv_gid_type type)
{
	struct ibv_gid_entry entry;

	for (int i = 0; !ibv_query_gid_ex(near.ctx, PORT, i, &entry, 0); i++)
		if (entry.gid_type == type)
			return true;
	return false;
}

static void probe_transports(void)
{
	add_flag("RoCEv2", has_gid_type(IBV_GID_TYPE_ROCE_V2));
	add_flag("RoCEv1", has_gid_type(IBV_GID_TYPE_ROCE_V1));
	add_flag("RC", has_qp_type(IBV_QPT_RC));
	add_flag("UC", has_qp_type(IBV_QPT_UC));
	add_flag("UD", has_qp_type(IBV_QPT_UD));
	add_flag("XRC", near.attr.device_cap_flags & IBV_DEVICE_XRC);
	add_flag("Raw packet QPs", has_qp_type(IBV_QPT_RAW_PACKET));
	add_flag("Atomics", near.attr.atomic_cap != IBV_ATOMIC_NONE);
	add_flag("Multicast", near.attr.max_mcast_grp);
	add_flag("SRQ", near.attr.max_srq);
	add_flag("SRQ resize", near.attr.device_cap_flags & IBV_DEVICE_SRQ_RESIZE);
}

static void probe_memory(const struct ibv_device_attr_ex *attr)
{
	struct ibv_mr *mr = MUST(ibv_reg_mr(near.pd, map_memory(PAGE), PAGE, 0));

	add_flag("Memory windows, type 1", ibv_alloc_mw(near.pd, IBV_MW_TYPE_1));
	add_flag("Memory windows, type 2", ibv_alloc_mw(near.pd, IBV_MW_TYPE_2));
	add_flag("Invalidation by applications",
		 near.attr.device_cap_flags & IBV_DEVICE_MEM_MGT_EXTENSIONS);
	add_flag("MR re-registration",
		 !ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0, FULL_ACCESS));
	add_flag("Null MR", ibv_alloc_null_mr(near.pd));
	add_flag("On-demand paging", attr->odp_caps.general_caps & IBV_ODP_SUPPORT);
	add_flag("Implicit on-demand paging",
		 attr->odp_caps.general_caps & IBV_ODP_SUPPORT_IMPLICIT);
	add_number("Reported device memory", "%lu", attr->max_dm_size);
}

static void probe_context(const struct ibv_device_attr_ex *attr)
{
	struct mlx5dv_context_attr devx = { .flags = MLX5DV_CONTEXT_FLAGS_DEVX };
	struct ibv_parent_domain_init_attr parent = { .pd = near.pd };

	add_flag("CQ resize", !ibv_resize_cq(MUST(ibv_create_cq(near.ctx, 1, NULL, NULL, 0)), 99));
	add_flag("Completion timestamps", attr->completion_timestamp_mask);
	add_flag("CQ moderation", attr->cq_mod_caps.max_cq_period);
	add_flag("Port counters", read_sysfs(&near, "ports/1/counters/port_xmit_data"));
	add_flag("Thread domains", ibv_alloc_td(near.ctx, &(struct ibv_td_init_attr){}));
	add_flag("Parent domains", ibv_alloc_parent_domain(near.ctx, &parent));
	add_flag("Context import", ibv_import_device(dup(near.ctx->cmd_fd)));
	add_flag("mlx5dv", mlx5dv_is_supported(near.device));
	add_flag("DEVX",
		 mlx5dv_is_supported(near.device) && mlx5dv_open_device(near.device, &devx));
}

/* Splits "| a | b |" and returns the number of cells. */
static int split_row(char *line, char **cells)
{
	int count = 0;

	for (char *cell = strtok(line, "|"); cell && count < MAX_COLUMNS;
	     cell = strtok(NULL, "|")) {
		char *end = cell + strlen(cell);

		while (end > cell && end[-1] == ' ')
			*--end = '\0';
		cells[count++] = cell + strspn(cell, " ");
	}
	return count;
}

static void check_row(const char *name, const char *value)
{
	for (struct fact *fact = facts; fact < facts + fact_count; fact++) {
		if (strcmp(fact->name, name))
			continue;
		if (strcmp(fact->value, value))
			FAIL("%s: the table says '%s', the adapter '%s'", name, value, fact->value);
		fact->documented = true;
		return;
	}
	FAIL("nothing checks the row '%s'", name);
}

static void check_table(char *page, const char *link_type)
{
	char *line, *cells[MAX_COLUMNS];
	int column = 0;

	while ((line = strsep(&page, "\n"))) {
		int count = strncmp(line, "| ", 2) ? 0 : split_row(line, cells);

		if (column && *line != '|')
			return;
		if (count && column) {
			CHECK(column < count);
			check_row(cells[0], cells[column]);
			continue;
		}
		for (int i = 1; i < count; i++)
			if (!strcmp(cells[i], link_type))
				column = i;
	}
}

static void table_matches_the_adapter(void)
{
	struct ibv_device_attr_ex attr;

	need_softrnic();
	if (!getenv("SELFTEST_DIR"))
		skip("SELFTEST_DIR does not say where the sources are");
	if (vendor_of(&near) == BNXT)
		need_library(LIB_RESIZE_CQ);
	CHECK_OK(ibv_query_device_ex(near.ctx, NULL, &attr));
	probe_limits();
	probe_transports();
	probe_memory(&attr);
	probe_context(&attr);

	check_table(MUST(read_text("%s/../../Documentation/backends.md", getenv("SELFTEST_DIR"))),
		    read_sysfs(&near, "board_id"));
	for (int i = 0; i < fact_count; i++)
		if (!facts[i].documented)
			FAIL("the table lacks '%s'", facts[i].name);
}

/* The RDMA core answers the two verbs in different ways. */
static void both_queries_agree(void)
{
	struct ibv_device_attr_ex extended;
	struct ibv_device_attr plain;

	need_softrnic();
	CHECK_OK(ibv_query_device(near.ctx, &plain));
	CHECK_OK(ibv_query_device_ex(near.ctx, NULL, &extended));
	CHECK_EQ(plain.device_cap_flags, (u32)extended.device_cap_flags_ex);
	for (size_t at = 0; at <= offsetof(typeof(plain), phys_port_cnt); at++) {
		step("byte %zu", at);
		CHECK_EQ(((u8 *)&plain)[at], ((u8 *)&extended.orig_attr)[at]);
	}
}

const struct test_case test_cases[] = {
	CASE(table_matches_the_adapter),
	CASE(both_queries_agree),
	{}
};
