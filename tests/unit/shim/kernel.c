// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

u32 crc32_le(u32 crc, const void *data, size_t length)
{
	const u8 *byte = data;

	while (length--) {
		crc ^= *byte++;
		for (int bit = 0; bit < 8; bit++)
			crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
	}
	return crc;
}

__sum16 ip_fast_csum(const void *header, unsigned int words)
{
	const u16 *half = header;
	u32 sum = 0;

	for (unsigned int i = 0; i < 2 * words; i++)
		sum += half[i];
	return ~(sum % 0xffff ?: 0xffff);
}
