// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <fcntl.h>
#include <linux/udmabuf.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "firmware.h"

int create_dmabuf(size_t size, u8 **memory)
{
	struct udmabuf_create create = { memfd_create("dmabuf", MFD_ALLOW_SEALING), .size = size };
	int device = open("/dev/udmabuf", O_RDWR), fd;

	CHECK(device >= 0);
	CHECK_OK(ftruncate(create.memfd, size));
	CHECK_OK(fcntl(create.memfd, F_ADD_SEALS, F_SEAL_SHRINK));
	fd = ioctl(device, UDMABUF_CREATE, &create);
	CHECK(fd >= 0);
	*memory = MUST(mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, create.memfd, 0));
	CHECK_OK(close(create.memfd));
	CHECK_OK(close(device));
	return fd;
}
