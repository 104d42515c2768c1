// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * An unprivileged user corrupts their own rings and rings doorbells at will.
 *
 * Nothing here knows a vendor's layout. The rings are what the library allocates
 * while it makes queues. Its doorbell pages are swapped for plain ones, so valid
 * requests wait in the rings, and the stores that would start them are known.
 */
#include <malloc.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "steady.h"
#include "stores.h"

#define PAIRS		4
#define MAX_AREAS	256
#define STEPS		150

struct store {
	int page;
	u32 offset;
	u64 value;
};

static struct area {
	u32 *words;
	size_t count;
} rings[MAX_AREAS];
static int ring_count;
static bool watching;

static struct {
	void *stand_in;
	void *real;
} pages[MAX_AREAS];
static int page_count;

static struct store stores[MAX_AREAS];
static int store_count;

/* The other user's keys, addresses and QP numbers, to put into requests. */
static u32 foreign[6];
static sigjmp_buf after_sigbus;

static void *note_ring(void *memory, size_t size)
{
	if (watching && ring_count < MAX_AREAS)
		rings[ring_count++] = (struct area){ memory, size / sizeof(u32) };
	return memory;
}

/* The libraries call these two in place of libc's. Buffers come populated. */
void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
	void *memory = (void *)syscall(SYS_mmap, address, size, protection, flags, fd, offset);

	return flags & MAP_ANONYMOUS && !(flags & MAP_POPULATE) ? note_ring(memory, size) : memory;
}

int posix_memalign(void **memory, size_t alignment, size_t size)
{
	*memory = note_ring(memalign(alignment, size), size);
	return *memory ? 0 : ENOMEM;
}

static void divert_doorbells(void)
{
	char *maps = MUST(read_text("/proc/self/maps")), *line;

	page_count = 0;
	while ((line = strsep(&maps, "\n"))) {
		void *page = (void *)strtoul(line, NULL, 16);

		/* The page of the clock has the same name, but cannot be written. */
		if (!strstr(line, "softrnic-doorbell") || strchr(line, ' ')[2] != 'w')
			continue;
		CHECK(page_count < MAX_AREAS);
		pages[page_count].real = map_memory(PAGE);
		MUST(mremap(page, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED,
			    pages[page_count].real));
		pages[page_count++].stand_in = MUST(mmap(page, PAGE, PROT_READ | PROT_WRITE,
							 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
							 -1, 0));
	}
}

static void collect_stores(void)
{
	for (int page = 0; page < page_count; page++) {
		for (u32 offset = 0; offset < PAGE; offset += sizeof(u64)) {
			u64 *word = pages[page].stand_in + offset;

			if (*word && store_count < MAX_AREAS)
				stores[store_count++] = (struct store){ page, offset, *word };
			*word = 0;
		}
	}
}

static const struct access *any_of(const struct access *accesses)
{
	int count = 0;

	while (accesses[count].run)
		count++;
	return &accesses[random_below(count)];
}

static void ring(const struct store *store, const struct access *access)
{
	if (!sigsetjmp(after_sigbus, false))
		access->run(pages[store->page].real + store->offset, store->value);
}

static void on_sigbus(int signal)
{
	siglongjmp(after_sigbus, signal);
}

static void ring_at_random(void)
{
	struct store store = stores[random_below(store_count)];

	if (!random_below(4))
		store.value ^= 1UL << random_below(64);
	if (!random_below(16))
		store.value = random_u64();
	if (!random_below(16))
		store.offset = random_below(PAGE / sizeof(u64)) * sizeof(u64);
	ring(&store, any_of(random_below(8) ? supported_stores : refused_accesses));
}

/* Most of a ring is zeros that nobody reads, so aim at a word in use. */
static void corrupt_a_word(void)
{
	const struct area *area = &rings[random_below(ring_count)];
	u32 *word = &area->words[random_below(area->count)];
	u32 number = foreign[random_below(ARRAY_SIZE(foreign))];
	u32 choices[] = { 0, -1, random_u64(), number, htobe32(number), htobe32(number << 8) };

	for (int tries = 0; tries < 200 && !*word; tries++)
		word = &area->words[random_below(area->count >> random_below(4))];
	if (random_below(2))
		*word ^= 1U << random_below(32);
	else
		*word = choices[random_below(ARRAY_SIZE(choices))];
}

static void open_watched_pair(struct end *a, struct end *b, int number)
{
	struct ibv_srq_init_attr shared = { .attr = { .max_wr = 16, .max_sge = 1 } };
	struct config cfg = *CONFIG(.size = 4 * PAGE, .events = true, .timeout = 12);

	if (number == 1 && vendor_of(&near) != MANA && !node_setting(&far, "NETNS"))
		cfg.type = IBV_QPT_UD;
	watching = true;
	end_open(a, &near, &cfg);
	if (number == 2 && far.attr.max_srq)
		cfg.srq = MUST(ibv_create_srq(far.pd, &shared));
	end_open(b, &far, &cfg);
	watching = false;
	connect_ends(a, b);
}

static void queue_requests(struct end *a)
{
	const enum ibv_wr_opcode ops[] = {
		IBV_WR_SEND, IBV_WR_SEND_WITH_IMM, IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ,
		IBV_WR_RDMA_WRITE_WITH_IMM, add_or_read(),
	};

	for (int id = 0; id < 8; id++) {
		enum ibv_wr_opcode op = ops[random_below(a->ah ? 2 : ARRAY_SIZE(ops))];

		post_recv(a->peer, id, 0, 4 * PAGE);
		collect_stores();
		post(a, op, id, 0, is_atomic(op) ? 8 : random_below(a->ah ? KIB : 3 * PAGE));
		collect_stores();
	}
	CHECK_OK(ibv_req_notify_cq(a->send_cq, 0));
	collect_stores();
}

static void scribble(void)
{
	struct end a[PAIRS], b[PAIRS];

	for (int i = 0; i < PAIRS; i++)
		open_watched_pair(&a[i], &b[i], i);
	divert_doorbells();
	for (int i = 0; i < PAIRS; i++)
		queue_requests(&a[i]);
	CHECK(ring_count && store_count);

	/* From here on, the library is not to be trusted with its own memory. */
	sigaction(SIGBUS, &(struct sigaction){ .sa_handler = on_sigbus, .sa_flags = SA_NODEFER },
		  NULL);
	for (int i = random_below(STEPS); i; i--)
		corrupt_a_word();
	for (int i = 0; i < STEPS; i++) {
		corrupt_a_word();
		ring_at_random();
		if (i == STEPS * 2 / 3)
			for (int r = random_below(3); r < ring_count; r += 3)
				random_fill(rings[r].words, rings[r].count * sizeof(u32));
		if (i == STEPS * 9 / 10)
			closefrom(STDERR_FILENO + 1);
	}
}

static struct end own_a, own_b;

static void give_away(const struct end *end, u32 *numbers)
{
	numbers[0] = end->mr->lkey;
	numbers[1] = end->qp->qp_num;
	numbers[2] = (uintptr_t)end->buf;
}

/* The process that checks its traffic stays root, to start the other user's. */
static void beside_another_user(void)
{
	u64 refusals = count_reasons(&near), transfers = 0;
	unsigned int count = rounds(4, 60);

	connect_pair(&own_a, &own_b, CONFIG(.size = 2 * PAGE));
	give_away(&own_a, foreign);
	give_away(&own_b, foreign + 3);
	for (unsigned int round = 0; round < count; round++) {
		pid_t pid = start_as_user(SECOND_USER, scribble);

		step("round %u, seed %lu", round, options.seed);
		set_time_limit(60);
		do {
			transfer_each(&own_a);
			transfer_each(&own_b);
			transfers++;
			settle();
		} while (!has_finished(pid, false));
	}
	expect_no_async(&near);
	expect_no_async(&far);
	refusals = count_reasons(&near) - refusals;
	note("%u programs were refused %lu times, beside %lu exact exchanges", count, refusals,
	     transfers);
	CHECK(refusals > count);
}

static void ring_both_ways(const struct store *store)
{
	ring(store, &supported_stores[WHOLE]);
	ring(store, &supported_stores[IN_HALVES]);
}

static void replay_on_every_page(void)
{
	struct end a, b;

	connect_pair(&a, &b, CONFIG());
	divert_doorbells();
	CHECK(page_count);
	for (int page = 0; page < page_count; page++)
		for (int i = 0; i < store_count; i++)
			ring_both_ways(&(struct store){ page, stores[i].offset, stores[i].value });
}

static void anothers_doorbell(void)
{
	connect_pair(&own_a, &own_b, CONFIG());
	divert_doorbells();
	post(&own_a, IBV_WR_RDMA_WRITE, 1, 0, 100);
	collect_stores();

	/* A child would inherit the pages, and with them the right to ring. */
	for (int page = 0; page < page_count; page++)
		CHECK_OK(madvise(pages[page].real, PAGE, MADV_DONTFORK));
	has_finished(start_as_user(SECOND_USER, replay_on_every_page), true);
	settle();
	expect_empty(own_a.send_cq);
	check_memory(&own_b);

	for (int i = 0; i < store_count; i++)
		ring_both_ways(&stores[i]);
	expect_done(&own_a, IBV_WR_RDMA_WRITE, 1, 100);
}

const struct test_case test_cases[] = {
	CASE(beside_another_user),
	CASE(anothers_doorbell),
	{}
};
