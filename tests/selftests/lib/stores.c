// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <sys/mman.h>

#include "stores.h"

void run_code(const void *code, size_t len, void *reg, u64 value)
{
	void *page = map_memory(2 * PAGE);
	access_fn *function = memcpy(page + PAGE - len, code, len);

	__builtin___clear_cache(page, page + PAGE);
	CHECK_OK(mprotect(page, PAGE, PROT_READ | PROT_EXEC));
	CHECK_OK(munmap(page + PAGE, PAGE));
	function(reg, value);
	CHECK_OK(munmap(page, PAGE));
}
