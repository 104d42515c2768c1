// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Argument checks that the core and the back ends share, so that their messages agree. */
#include <softrnic/backend.h>

int srn_check_limit(struct srn_error_info *errinfo, const char *what, u64 value,
		    u64 limit)
{
	if (value <= limit)
		return 0;
	return srn_set_error(errinfo, -EINVAL, SRN_REASON_LIMIT_EXCEEDED,
			     "%s is %llu, the limit is %llu", what, value, limit);
}
EXPORT_SYMBOL_GPL(srn_check_limit);

int srn_check_flags(struct srn_call *call, u32 flags, u32 offered)
{
	if (!(flags & ~offered))
		return 0;
	return srn_set_error(&call->errinfo, -EOPNOTSUPP, SRN_REASON_VERB_UNSUPPORTED,
			     "vendor flags %#x are not offered", flags & ~offered);
}
EXPORT_SYMBOL_GPL(srn_check_flags);

int srn_check_ring(struct srn_call *call, const char *what, u32 entries,
		   u32 limit)
{
	if (entries <= limit && (!entries || is_power_of_2(entries)))
		return 0;
	return srn_set_error(&call->errinfo, -EINVAL, SRN_REASON_VERB_INVALID,
			     "the %s has %u entries, not a power of two up to %u",
			     what, entries, limit);
}
EXPORT_SYMBOL_GPL(srn_check_ring);

int srn_check_ring_limit(const char *key, u64 limit, u32 spare,
			 struct srn_error_info *errinfo)
{
	if (is_power_of_2(limit + spare))
		return 0;
	return srn_set_error(errinfo, -EINVAL, SRN_REASON_VERB_INVALID,
			     "%s cannot be %llu; it takes %sa power of two, such as %lu or %lu",
			     key, limit, spare ? "one less than " : "",
			     rounddown_pow_of_two(limit + spare) - spare,
			     roundup_pow_of_two(limit + spare) - spare);
}
EXPORT_SYMBOL_GPL(srn_check_ring_limit);
