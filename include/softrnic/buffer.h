/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Pinned user memory, which holds the rings of back ends and the pages of MRs. */
#ifndef SRN_BUFFER_H
#define SRN_BUFFER_H

#include <linux/mm.h>
#include <linux/types.h>

struct srn_call;
struct srn_error_info;
struct srn_umem;

/**
 * struct srn_buffer - a view of part of a umem
 * @umem: the pinned memory, to which the buffer holds a reference; NULL in a
 *   zeroed buffer
 * @pages: the kernel address of each page of the view
 * @offset: the offset of the view's first byte in its first page
 *
 * A buffer does not record its length. The buffer's owner must keep every
 * access within the length that it asked for.
 */
struct srn_buffer {
	struct srn_umem *umem;
	void **pages;
	u32 offset;
};

/**
 * srn_umem_pin() - pin memory of the calling process
 * @call: the verb in progress, which receives the error information on failure
 * @what: names the memory in an error message, such as "ring"
 * @address: the user address of the first byte
 * @length: the number of bytes
 * @access: IB_ACCESS_* flags, which decide whether the pages must be writable
 *
 * The pages count against RLIMIT_MEMLOCK.
 *
 * Context: Process context. May sleep.
 * Return: a umem with one reference, or an ERR_PTR(): -EINVAL if @length is 0,
 * -ENOMEM if the limit is reached or memory is short, or another error from
 * pinning the pages, such as -EFAULT.
 */
struct srn_umem *srn_umem_pin(struct srn_call *call, const char *what, u64 address,
			      u64 length, int access);

/**
 * srn_umem_is_writable() - tell whether the device may write to a umem
 * @umem: a umem from srn_umem_pin()
 *
 * Context: Any context.
 * Return: true if the access flags of the umem allow writes.
 */
bool srn_umem_is_writable(const struct srn_umem *umem);

/**
 * srn_umem_put() - drop a reference to a umem
 * @umem: the umem, or NULL
 *
 * The pages stay pinned until every buffer that views them is released too.
 *
 * Context: Process context. May sleep.
 */
void srn_umem_put(struct srn_umem *umem);

/**
 * srn_buffer_view() - make a buffer a view of part of a umem
 * @buffer: the buffer to set up, which takes its own reference to @umem
 * @umem: the pinned memory
 * @what: names the buffer in an error message
 * @offset: where the view starts in @umem, in bytes
 * @length: the number of bytes in the view
 * @alignment: the alignment that the first byte's address must have; a power of
 *   two, at most PAGE_SIZE
 * @errinfo: receives the error information on failure
 *
 * Context: Any context.
 * Return: 0, or -EINVAL if the view is misaligned or does not lie within @umem.
 * On failure, @buffer is unchanged.
 */
int srn_buffer_view(struct srn_buffer *buffer, struct srn_umem *umem, const char *what,
		    u64 offset, u64 length, u32 alignment, struct srn_error_info *errinfo);

/**
 * srn_buffer_pin() - pin a ring or a doorbell record, and view all of it
 * @buffer: the buffer to set up
 * @call: the verb in progress, which receives the error information on failure
 * @what: names the buffer in an error message
 * @address: the user address of the first byte
 * @length: the number of bytes
 * @alignment: the alignment that @address must have; a power of two
 *
 * The pages are pinned for reading and writing, and count against
 * RLIMIT_MEMLOCK.
 *
 * Context: Process context. May sleep.
 * Return: 0, -EINVAL if @address is misaligned or @length is 0, -ENOMEM if the
 * limit is reached or memory is short, or another error from pinning the pages,
 * such as -EFAULT. On failure, @buffer is unchanged.
 */
int srn_buffer_pin(struct srn_buffer *buffer, struct srn_call *call,
		   const char *what, u64 address, u64 length, u32 alignment);

/**
 * srn_buffer_release() - drop a buffer's reference to its umem
 * @buffer: a buffer that was set up, or a zeroed buffer
 *
 * @buffer is not cleared, so it must not be released twice.
 *
 * Context: Process context. May sleep.
 */
void srn_buffer_release(struct srn_buffer *buffer);

/**
 * srn_buffer_read() - copy bytes out of a buffer, across page boundaries
 * @buffer: the buffer to read
 * @offset: where to start in @buffer, in bytes
 * @to: the destination
 * @length: the number of bytes, which must all lie within @buffer
 *
 * Context: Any context.
 */
void srn_buffer_read(const struct srn_buffer *buffer, u64 offset, void *to,
		     u32 length);

/**
 * srn_buffer_at() - get the kernel address of a byte of a buffer
 * @buffer: the buffer
 * @offset: the offset of the byte, which must lie within @buffer
 *
 * Context: Any context.
 * Return: a pointer that is valid only up to the end of the byte's page.
 */
static inline void *srn_buffer_at(const struct srn_buffer *buffer, u64 offset)
{
	offset += buffer->offset;
	return buffer->pages[offset >> PAGE_SHIFT] + offset_in_page(offset);
}

#endif
