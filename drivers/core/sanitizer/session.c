// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A process starts a session by opening /dev/softrnic-sanitizer, and reads the
 * findings of its descendants from that file.
 *
 * Findings hold stack memory, so a descendant must not be more privileged than
 * the reader. As with seccomp filters, no_new_privs sees to that.
 */
#include <linux/memcontrol.h>
#include <linux/miscdevice.h>
#include <linux/poll.h>
#include <linux/sched/mm.h>

#include "sanitizer/session.h"

/* The open sessions, by index_for() their owner. Lookups need only RCU. */
static DEFINE_XARRAY(srn_sessions);

/* A session can outlive its owner, whose number is then reused, but not its struct pid. */
static unsigned long index_for(const struct pid *owner)
{
	return (unsigned long)owner / sizeof(long);
}

/* Whether the caller, which is or descends from @child, belongs to the session of its parent. */
static bool admits(const struct srn_session *session, const struct task_struct *child)
{
	return child->group_leader->start_time >= session->opened_at &&
	       task_no_new_privs(current) &&
	       (session->sees_all_users || uid_eq(current_euid(), session->uid));
}

/* Returns the session of the nearest ancestor that has one. Needs the RCU read lock. */
static struct srn_session *current_session(void)
{
	const struct task_struct *child = current;
	struct srn_session *session;

	while (child->pid) {
		struct task_struct *parent = rcu_dereference(child->real_parent);

		session = xa_load(&srn_sessions, index_for(task_tgid(parent)));
		if (session)
			return admits(session, child) ? session : NULL;
		child = parent;
	}
	return NULL;
}

bool srn_session_has_current(const struct srn_session *session)
{
	bool member;

	rcu_read_lock();
	member = current_session() == session;
	rcu_read_unlock();
	return member;
}

void *srn_session_alloc(struct srn_session *session, size_t size)
{
	struct mem_cgroup *old = set_active_memcg(session->memcg);
	void *object = kzalloc(size, GFP_NOWAIT | __GFP_ACCOUNT | __GFP_NOWARN);

	set_active_memcg(old);
	return object;
}

static void free_session(struct kref *ref)
{
	struct srn_session *session = container_of(ref, struct srn_session, ref);

	srn_findings_destroy(session);
	mem_cgroup_put(session->memcg);
	put_pid(session->owner);
	kvfree_rcu(session, rcu);
}

static void free_checker(struct kref *ref)
{
	struct srn_checker *checker = container_of(ref, struct srn_checker, ref);

	srn_mappings_put(checker->mappings);
	put_pid(checker->pid);
	kref_put(&checker->session->ref, free_session);
	kfree(checker);
}

void srn_checker_put(struct srn_checker *checker)
{
	kref_put(&checker->ref, free_checker);
}

static struct srn_session *get_current_session(void)
{
	struct srn_session *session;

	rcu_read_lock();
	session = current_session();
	if (session && !kref_get_unless_zero(&session->ref))
		session = NULL;
	rcu_read_unlock();
	return session;
}

static struct srn_checker *create_checker(struct srn_call *call)
{
	struct srn_session *session = get_current_session();
	struct srn_checker *checker;

	if (!session)
		return NULL;
	checker = kzalloc(sizeof(*checker), GFP_KERNEL_ACCOUNT);
	if (!checker) {
		kref_put(&session->ref, free_session);
		return ERR_PTR(srn_no_memory(&call->errinfo));
	}
	kref_init(&checker->ref);
	checker->session = session;
	checker->sdev = srn_call_device(call);
	checker->pid = get_task_pid(current, PIDTYPE_TGID);
	get_task_comm(checker->command, current->group_leader);
	return checker;
}

/* An XRC target belongs to no context, and so gets a checker of its own. */
struct srn_checker *srn_checker_get(struct srn_call *call)
{
	if (!call->context)
		return call->for_application ? create_checker(call) : NULL;
	if (call->context->checker)
		kref_get(&call->context->checker->ref);
	return call->context->checker;
}

int srn_sanitize_open(struct srn_call *call)
{
	struct srn_checker *checker = create_checker(call);

	if (IS_ERR_OR_NULL(checker))
		return PTR_ERR_OR_ZERO(checker);
	call->context->checker = checker;

	spin_lock_bh(&checker->session->lock);
	checker->session->contexts++;
	spin_unlock_bh(&checker->session->lock);
	return 0;
}

void srn_sanitize_close(struct srn_context *context)
{
	if (context->checker)
		srn_checker_put(context->checker);
}

static int srn_session_open(struct inode *inode, struct file *file)
{
	struct srn_session *session;
	int err;

	if (!task_no_new_privs(current))
		return -EPERM;
	session = kvzalloc(sizeof(*session), GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!session)
		return -ENOMEM;
	kref_init(&session->ref);
	session->owner = get_task_pid(current, PIDTYPE_TGID);
	session->opened_at = ktime_get_ns();
	session->uid = current_euid();
	session->sees_all_users = ns_capable_noaudit(&init_user_ns, CAP_SYS_PTRACE);
	session->memcg = get_mem_cgroup_from_mm(current->mm);
	init_waitqueue_head(&session->readers);
	spin_lock_init(&session->lock);
	srn_findings_init(session);

	err = xa_insert(&srn_sessions, index_for(session->owner), session, GFP_KERNEL_ACCOUNT);
	if (err) {
		kref_put(&session->ref, free_session);
		return err;
	}
	file->private_data = session;
	return stream_open(inode, file);
}

static void set_stops(struct srn_session *session, bool stops)
{
	spin_lock_bh(&session->lock);
	session->stops = stops;
	spin_unlock_bh(&session->lock);
}

/* Processes that outlive the session stay late, and nobody reads their findings. */
static int srn_session_release(struct inode *inode, struct file *file)
{
	struct srn_session *session = file->private_data;

	xa_erase(&srn_sessions, index_for(session->owner));
	set_stops(session, false);
	kref_put(&session->ref, free_session);
	return 0;
}

/* Never blocks. With no finding left, it gives the number of contexts so far, as a u64. */
static ssize_t srn_session_read(struct file *file, char __user *to, size_t room, loff_t *position)
{
	struct srn_session *session = file->private_data;
	ssize_t size = srn_findings_read(session, to, room);
	u64 contexts = READ_ONCE(session->contexts);

	if (size)
		return size;
	return copy_to_user(to, &contexts, sizeof(contexts)) ? -EFAULT : sizeof(contexts);
}

/* Writing "1" makes each new error stop its process, and "0" ends that. */
static ssize_t srn_session_write(struct file *file, const char __user *from, size_t size,
				 loff_t *position)
{
	bool stops;
	int err = kstrtobool_from_user(from, size, &stops);

	if (err)
		return err;
	set_stops(file->private_data, stops);
	return size;
}

/* A mistake that is repeated at every post must not keep the reader busy, so counts wake nobody. */
static __poll_t srn_session_poll(struct file *file, poll_table *table)
{
	struct srn_session *session = file->private_data;

	poll_wait(file, &session->readers, table);
	return list_empty_careful(&session->new_findings) ? 0 : EPOLLIN | EPOLLRDNORM;
}

static const struct file_operations srn_session_fops = {
	.owner = THIS_MODULE,
	.open = srn_session_open,
	.release = srn_session_release,
	.read = srn_session_read,
	.write = srn_session_write,
	.poll = srn_session_poll,
};

static struct miscdevice srn_sanitizer_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = KBUILD_MODNAME "-sanitizer",
	.fops = &srn_session_fops,
	.mode = 0666,
};

int srn_sanitizer_init(void)
{
	return misc_register(&srn_sanitizer_device);
}

void srn_sanitizer_exit(void)
{
	misc_deregister(&srn_sanitizer_device);
}
