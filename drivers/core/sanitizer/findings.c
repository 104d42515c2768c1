// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Keeps a session's findings, merges those that are alike, and copies them to the reader. */
#include <linux/jhash.h>
#include <linux/sched/signal.h>
#include <linux/uaccess.h>

#include "sanitizer/session.h"

#define SRN_MAX_FINDINGS 128	/* of each kind, so that no kind crowds out another */

static const char * const kind_names[SRN_FINDING_KINDS] = {
	[SRN_FOUND_BUFFER_CHANGED] = "buffer_changed",
	[SRN_FOUND_DEREGISTERED] = "deregistered_in_flight",
	[SRN_FOUND_UNMAPPED] = "unmapped_in_flight",
	[SRN_FOUND_STALE_REGION] = "stale_region",
	[SRN_FOUND_MISSING_FENCE] = "missing_fence",
	[SRN_FOUND_WRITE_RACE] = "write_race",
	[SRN_FOUND_RECEIVE_OVERLAP] = "receive_overlap",
	[SRN_FOUND_TOO_MANY_READS] = "too_many_reads",
	[SRN_FOUND_SEND_QUEUE_OVERRUN] = "send_queue_overrun",
	[SRN_FOUND_CQ_OVERRUN] = "cq_overrun",
	[SRN_FOUND_FORKED_POST] = "forked_post",
	[SRN_FOUND_FAILED_REQUEST] = "failed_request",
	[SRN_FOUND_NO_RECEIVE] = "no_receive",
	[SRN_FOUND_SEND_QUEUE_FULL] = "send_queue_full",
	[SRN_FOUND_OBJECT_LEAK] = "object_leak",
};

static void init_finding(struct srn_session *session, struct srn_finding *finding,
			 enum srn_finding_kind kind)
{
	struct srn_finding_record *record = &finding->record;

	INIT_LIST_HEAD(&finding->unread);
	record->version = SRN_RECORD_VERSION;
	record->id = ++session->last_id;
	record->wqe = -1;
	record->is_warning = kind >= SRN_FOUND_NO_RECEIVE;
	strscpy(record->kind, kind_names[kind], sizeof(record->kind));
}

void srn_findings_init(struct srn_session *session)
{
	int kind;

	INIT_LIST_HEAD(&session->new_findings);
	INIT_LIST_HEAD(&session->recounted);
	for (kind = 0; kind < SRN_FINDING_KINDS; kind++) {
		struct srn_finding *overflow = &session->overflow[kind];

		init_finding(session, overflow, kind);
		snprintf(overflow->record.text, sizeof(overflow->record.text),
			 "further findings, whose details were lost: %d of a kind are kept, if memory allows",
			 SRN_MAX_FINDINGS);
	}
}

void srn_findings_destroy(struct srn_session *session)
{
	struct srn_finding *finding;
	struct hlist_node *later;
	unsigned int bucket, i;

	hash_for_each_safe(session->findings, bucket, later, finding, node) {
		for (i = 0; i < SRN_FINDING_STACKS; i++)
			srn_stack_put(finding->stacks[i].stack);
		put_pid(finding->pid);
		kfree(finding);
	}
}

/* Fills @stacks with those that the evidence has, and returns their number. */
static u32 gather_stacks(const struct srn_evidence *evidence, struct srn_labelled_stack *stacks)
{
	u32 count = 0, i;

	if (evidence->request && evidence->request->stack)
		stacks[count++] = (struct srn_labelled_stack) {
			"The request was posted", evidence->request->stack,
		};
	for (i = 0; i < ARRAY_SIZE(evidence->stacks); i++)
		if (evidence->stacks[i].stack)
			stacks[count++] = evidence->stacks[i];
	return count;
}

static const char *operation_of(const struct srn_evidence *evidence)
{
	return evidence->request ? evidence->request->operation : evidence->operation ?: "";
}

static u32 likeness(const struct srn_evidence *evidence)
{
	struct srn_labelled_stack stacks[SRN_FINDING_STACKS];
	u32 count = gather_stacks(evidence, stacks);
	const char *operation = operation_of(evidence);
	u32 hash = jhash(operation, strlen(operation), evidence->kind);

	while (count--)
		hash = jhash_1word(srn_stack_fingerprint(stacks[count].stack), hash);
	return hash;
}

static void describe_finding(struct srn_finding *finding, const struct srn_evidence *evidence)
{
	const struct srn_checked_request *request = evidence->request;
	const struct srn_checker *checker = request ? request->qp->origin.checker :
						      evidence->checker;
	struct srn_finding_record *record = &finding->record;
	const struct srn_stack *first;
	u32 i;

	record->stacks = gather_stacks(evidence, finding->stacks);
	for (i = 0; i < record->stacks; i++)
		srn_stack_get(finding->stacks[i].stack);
	first = finding->stacks[0].stack;
	finding->pid = get_pid(first ? first->pid : checker->pid);
	strscpy(record->command, first ? first->command : checker->command,
		sizeof(record->command));
	strscpy(record->device, checker->sdev->ibdev.name, sizeof(record->device));
	strscpy(record->operation, operation_of(evidence), sizeof(record->operation));
	record->qpn = request ? request->qp->view.qpn : evidence->qpn;
	if (request)
		record->wqe = request->index;
	record->address = evidence->address;
	record->length = evidence->length;
}

static void count_finding(struct srn_session *session, struct srn_finding *finding)
{
	lockdep_assert_held(&session->lock);
	finding->record.count++;
	if (!list_empty(&finding->unread))
		return;
	list_add_tail(&finding->unread,
		      finding->read ? &session->recounted : &session->new_findings);
	if (!finding->read)
		wake_up_interruptible(&session->readers);
}

void srn_finding_add(const struct srn_evidence *evidence, const char *fmt, ...)
{
	struct srn_session *session = evidence->checker->session;
	u32 hash = likeness(evidence);
	struct srn_finding *finding;
	va_list args;

	hash_for_each_possible(session->findings, finding, node, hash)
		if (finding->hash == hash)
			return count_finding(session, finding);

	if (session->kept[evidence->kind] < SRN_MAX_FINDINGS)
		finding = srn_session_alloc(session, sizeof(*finding));
	if (!finding)
		return count_finding(session, &session->overflow[evidence->kind]);
	session->kept[evidence->kind]++;
	finding->hash = hash;
	hash_add(session->findings, &finding->node, hash);
	init_finding(session, finding, evidence->kind);
	describe_finding(finding, evidence);
	va_start(args, fmt);
	vsnprintf(finding->record.text, sizeof(finding->record.text), fmt, args);
	va_end(args);

	if (session->stops && !finding->record.is_warning)
		finding->record.stopped = !kill_pid(finding->pid, SIGSTOP, true);
	count_finding(session, finding);
}

struct srn_user_buffer {
	char __user *next;
	int error;
};

static void append_bytes(struct srn_user_buffer *buffer, const void *from, size_t size)
{
	if (!buffer->error && copy_to_user(buffer->next, from, size))
		buffer->error = -EFAULT;
	buffer->next += size;
}

static void append_stack(struct srn_user_buffer *buffer, const struct srn_labelled_stack *from)
{
	struct srn_stack *stack = from->stack;
	struct srn_stack_record record = {
		.pointer = user_stack_pointer(&stack->registers),
		.pid = pid_vnr(stack->pid),
		.registers_size = sizeof(stack->registers),
		.memory_size = sizeof(stack->memory),
		.mappings_size = stack->mappings->text_size,
	};

	strscpy(record.label, from->label, sizeof(record.label));
	append_bytes(buffer, &record, sizeof(record));
	append_bytes(buffer, &stack->registers, record.registers_size);
	append_bytes(buffer, stack->memory, record.memory_size);
	append_bytes(buffer, stack->mappings->text, record.mappings_size);
}

/* A finding lives as long as its session, and only its count changes. */
static struct srn_finding *take_unread(struct srn_session *session,
				       struct srn_finding_record *record)
{
	struct srn_finding *finding;

	spin_lock_bh(&session->lock);
	finding = list_first_entry_or_null(&session->new_findings, struct srn_finding, unread) ?:
		  list_first_entry_or_null(&session->recounted, struct srn_finding, unread);
	if (finding) {
		list_del_init(&finding->unread);
		*record = finding->record;
		if (finding->read)
			record->stacks = 0;
		finding->read = true;
	}
	spin_unlock_bh(&session->lock);
	return finding;
}

ssize_t srn_findings_read(struct srn_session *session, char __user *to, size_t room)
{
	const size_t largest_stack = sizeof(struct srn_stack_record) + sizeof(struct srn_stack) +
				     sizeof(struct srn_mappings);
	struct srn_user_buffer buffer = { to };
	struct srn_finding_record record;
	struct srn_finding *finding;
	u32 i;

	if (room < sizeof(record) + SRN_FINDING_STACKS * largest_stack)
		return -EMSGSIZE;
	finding = take_unread(session, &record);
	if (!finding)
		return 0;

	record.pid = pid_vnr(finding->pid);
	append_bytes(&buffer, &record, sizeof(record));
	for (i = 0; i < record.stacks; i++)
		append_stack(&buffer, &finding->stacks[i]);
	return buffer.error ?: buffer.next - to;
}
