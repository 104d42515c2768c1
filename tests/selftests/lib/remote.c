// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The connection to an agent, and the buffers that it holds for a case. */
#include <pthread.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "remote.h"

/* Far from where Linux puts programs, heaps and mappings, on both machines. */
#define FIRST_BUFFER	((void *)(1UL << 38))

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;	/* a call and its reply */
static int agent;

void send_all(int fd, const void *bytes, size_t size)
{
	while (size) {
		ssize_t sent = send(fd, bytes, size, MSG_NOSIGNAL);

		if (sent < 0)
			FAIL("the connection to the peer broke: %s", strerror(errno));
		bytes += sent;
		size -= sent;
	}
}

bool receive_all(int fd, void *bytes, size_t size)
{
	while (size) {
		ssize_t received = recv(fd, bytes, size, 0);

		if (received <= 0)
			return false;
		bytes += received;
		size -= received;
	}
	return true;
}

int unix_socket(const char *path, bool listening)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int fd = socket(AF_UNIX, SOCK_STREAM, 0);

	CHECK(fd >= 0);
	if (strlen(path) >= sizeof(address.sun_path))
		FAIL("the path '%s' is too long for a socket", path);
	memcpy(address.sun_path, path, strlen(path));
	if (listening ? bind(fd, (void *)&address, sizeof(address)) || listen(fd, SOMAXCONN) :
			connect(fd, (void *)&address, sizeof(address)))
		FAIL("cannot use the socket '%s': %s", path, strerror(errno));
	return fd;
}

int remote_call(struct message *message)
{
	pthread_mutex_lock(&lock);
	send_all(agent, message, sizeof(*message));
	if (message->verb == STORE)
		send_all(agent, message->address, message->size);
	if (!receive_all(agent, message, sizeof(*message)) ||
	    (message->verb == FETCH && !receive_all(agent, message->address, message->size)))
		FAIL("the peer's agent has gone");
	pthread_mutex_unlock(&lock);
	errno = message->error;
	return message->result;
}

void remote_open(struct node *node)
{
	struct message m = { DESCRIBE };

	agent = unix_socket(node->address, false);
	remote_context.async_fd = remote_call(&m);
	*node->remote = m.host;
	node->attr = m.node.attr;
	node->port = m.node.port;
	node->gid = m.node.gid;
	node->ctx = &remote_context;
	node->pd = MUST(ibv_alloc_pd(node->ctx));
}

bool remote_readable(int fd, int seconds)
{
	return remote_call(&(struct message){ IS_READABLE, .number = fd, .size = seconds });
}

void *remote_map(size_t size)
{
	static void *next = FIRST_BUFFER;
	void *buf = MUST(mmap(next, size, PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0));

	remote_call(&(struct message){ MAP, .address = buf, .size = size });
	/* The agent keeps a second copy behind it. */
	next += roundup(2 * size, MIB);
	return buf;
}

void publish(const struct end *end, size_t offset, size_t len)
{
	struct message m;

	if (!end->node->remote)
		return;
	m = (struct message){ STORE, .address = end->buf + offset, .size = len };
	m.other = m.address + end->cfg.size;
	remote_call(&m);
}

void refresh(const struct end *end)
{
	if (end->node->remote)
		remote_call(&(struct message){ FETCH, .address = end->buf, .size = end->cfg.size });
}
