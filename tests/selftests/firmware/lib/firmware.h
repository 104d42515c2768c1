/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the tests of negotiated features share. */
#ifndef SELFTEST_FIRMWARE_H
#define SELFTEST_FIRMWARE_H

#include <rdma/rdma_cma.h>

#include "selftest.h"

/* outside.c: what the usual commands say about an adapter */

/* The output of a shell command, in which $ADAPTER is the node's name. */
__printf(2, 3) char *command_output(const struct node *node, const char *fmt, ...);
/* The number that follows the first @label in @text. */
u64 number_after(const char *text, const char *label);
/* The last column of the caps file. A switch is 0 or 1. */
u64 current_cap(const struct node *node, const char *key);
struct ibv_device_attr_ex query_device(const struct node *node);
/* The names of softrnic's own counters, which end with NULL. */
char **own_counters(const struct node *node);

/* paging.c: ends whose buffers are paged on demand */

enum transport { RC, RC_SRQ, XRC, UD, UD_SRQ };

#define ODP_ACCESS	(FULL_ACCESS | IBV_ACCESS_ON_DEMAND)

bool is_datagram(enum transport transport);
u32 odp_caps(const struct node *node, enum transport transport);
/* Skips unless both devices page everything that @transport does. */
void need_odp(enum transport transport);
void need_implicit_odp(void);
/* On the far device: an SRQ of @domain, and a target QP with the SRQ of a new domain. */
void open_xrc_receiver(struct end *end, struct ibv_xrcd *domain, const struct config *cfg);
struct ibv_xrcd *open_xrc_target(struct end *end, const struct config *cfg);
/* @a sends and @b receives, both with pinned buffers so far. */
void connect_transport(struct end *a, struct end *b, enum transport transport,
		       const struct config *cfg);
void *map_untouched(size_t size);
/* These replace the end's buffer by untouched memory that reads as zeros. */
void page_on_demand(struct end *end, size_t size);
void page_implicitly(struct end *end, size_t size);
/* need_odp(), connect_transport() and page_on_demand() for both. */
void connect_cold(struct end *a, struct end *b, enum transport transport, size_t size);
/* Takes all pages away, which zeroes a private buffer. */
void discard_pages(struct end *end);

/* cm.c: connections through rdma_cm */

struct cm_end {
	struct node node;	/* with librdmacm's context and PD */
	struct rdma_event_channel *channel;
	struct rdma_cm_id *listener;
	struct rdma_cm_id *id;
	struct end end;
};

struct rdma_cm_event *cm_expect(struct cm_end *cm, enum rdma_cm_event_type type);
void cm_listen(struct cm_end *server, struct node *node);
/* Gives @client a route to the listener. */
void cm_resolve(struct cm_end *client, struct node *node, const struct cm_end *server);
/* Both of those. */
void cm_prepare(struct cm_end *client, struct node *from, struct cm_end *server, struct node *to);
/* Makes the id of the next request the server's. */
void cm_take_request(struct cm_end *server);
/* Each end gets one QP, one CQ and one region. */
void cm_connect(struct cm_end *client, struct cm_end *server, const struct config *cfg);
/* Undoes cm_connect() and cm_resolve(). The server goes on listening. */
void cm_disconnect(struct cm_end *client, struct cm_end *server);

/* ece.c */

#define ECE_VERSION	0x10000000
#define ECE_SELECTIVE	0x08000000

struct ibv_ece query_ece(const struct end *end);
/* Checks what "rdma resource" shows for the QP. */
void expect_agreed(const struct end *end, u32 agreed);

/* dmabuf.c */

/* Returns the dma-buf's descriptor, and in *@memory a mapping of its pages. */
int create_dmabuf(size_t size, u8 **memory);

#endif
