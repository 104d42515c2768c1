// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Where objects were created, and the mistakes that concern an object as a whole. */
#include "sanitizer/session.h"

/* However many objects there are, half of the stacks are left for posts. */
#define SRN_MAX_ORIGIN_STACKS (SRN_MAX_STACKS / 2)

void srn_origin_begin(struct srn_origin *origin, struct srn_checker *checker, const char *noun,
		      u32 number)
{
	kref_get(&checker->ref);
	*origin = (struct srn_origin) {
		checker, srn_stack_capture(checker, SRN_MAX_ORIGIN_STACKS), noun, number,
	};
}

void srn_origin_end(struct srn_origin *origin)
{
	struct srn_session *session = origin->checker->session;
	struct srn_evidence evidence = {
		SRN_FOUND_OBJECT_LEAK, origin->checker, .operation = origin->noun,
		.stacks = { { "It was created", origin->stack } },
	};

	if (current->flags & PF_EXITING) {
		spin_lock_bh(&session->lock);
		srn_finding_add(&evidence, "%s %#x still existed when the process ended",
				origin->noun, origin->number);
		spin_unlock_bh(&session->lock);
	}
	srn_stack_put(origin->stack);
	srn_checker_put(origin->checker);
}

struct srn_origin *srn_sanitize_created(struct srn_call *call, const char *noun, u32 number)
{
	struct srn_origin *origin;

	if (!call->context || !call->context->checker)
		return NULL;
	origin = kmalloc(sizeof(*origin), GFP_KERNEL_ACCOUNT);
	if (origin)
		srn_origin_begin(origin, call->context->checker, noun, number);
	return origin;
}
EXPORT_SYMBOL_GPL(srn_sanitize_created);

void srn_sanitize_destroyed(struct srn_origin *origin)
{
	if (origin)
		srn_origin_end(origin);
	kfree(origin);
}
EXPORT_SYMBOL_GPL(srn_sanitize_destroyed);

void srn_sanitize_other_process(struct srn_checker *checker, const char *noun, u32 number,
				pid_t owner)
{
	struct srn_stack *stack = srn_stack_capture(checker, SRN_MAX_STACKS);
	struct srn_evidence evidence = {
		SRN_FOUND_FORKED_POST, checker, .qpn = strcmp(noun, "qp") ? 0 : number,
		.stacks = { { "The doorbell was rung", stack } },
	};

	spin_lock_bh(&checker->session->lock);
	srn_finding_add(&evidence,
			"a process rang the doorbell of %s %#x, which process %d created",
			noun, number, owner);
	spin_unlock_bh(&checker->session->lock);
	srn_stack_put(stack);
}

static struct srn_checked_qp *add_checked_qp(struct srn_checker *checker,
					     const struct srn_qp_view *view)
{
	struct srn_checked_qp *qp = kzalloc(sizeof(*qp), GFP_KERNEL_ACCOUNT);

	if (!qp)
		return NULL;
	srn_origin_begin(&qp->origin, checker, "QP", view->qpn);
	qp->view = *view;
	INIT_LIST_HEAD(&qp->requests);

	spin_lock_bh(&checker->session->lock);
	hash_add(checker->session->qps, &qp->node, view->qpn);
	spin_unlock_bh(&checker->session->lock);
	return qp;
}

int srn_sanitize_qp(struct srn_call *call, const struct srn_qp_view *view,
		    struct srn_checked_qp **checked)
{
	struct srn_checker *checker = srn_checker_get(call);

	if (IS_ERR_OR_NULL(checker))
		return PTR_ERR_OR_ZERO(checker);
	*checked = add_checked_qp(checker, view);
	srn_checker_put(checker);
	return *checked ? 0 : srn_no_memory(&call->errinfo);
}

void srn_sanitize_qp_destroyed(struct srn_checked_qp *qp)
{
	spin_lock_bh(&srn_session_of(qp)->lock);
	hash_del(&qp->node);
	spin_unlock_bh(&srn_session_of(qp)->lock);

	srn_stack_put(qp->doorbell);
	srn_origin_end(&qp->origin);
	kfree(qp);
}
