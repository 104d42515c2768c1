// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "lib/profile_text.h"
#include "unit.h"

/* Writes the settings of @text as "[key][value]" or "[key]", one after another. */
static const char *settings_of(const char *text)
{
	char *copy = strdup(text), *rest = copy;
	struct srn_setting setting;
	static char found[512];
	int used = 0;

	*found = '\0';
	while (srn_next_setting(&rest, &setting)) {
		used += sprintf(found + used, "[%s]", setting.key);
		if (setting.value)
			used += sprintf(found + used, "[%s]", setting.value);
	}
	CHECK(!srn_next_setting(&rest, &setting));
	free(copy);
	return found;
}

static void check_settings(const char *text, const char *want)
{
	const char *got = settings_of(text);

	step("got %s, expected %s", got, want);
	CHECK(!strcmp(got, want));
}

TEST(a_profile_reads_alike_however_it_was_saved)
{
	static const char * const forms[] = {
		"max_qp=64k\nodp=off\n",
		"max_qp=64k\nodp=off",
		"max_qp=64k\r\nodp=off\r\n",
		"max_qp=64k\rodp=off\r",
		"\xef\xbb\xbfmax_qp=64k\nodp=off\n",
		"\xef\xbb\xbf# small\n\n\t\nmax_qp=64k # ud=off\n#ud=off\nodp=off\n\n",
		"  Max-QP \t= 64K  \r\n\tODP=Off\t",
	};

	for (int i = 0; i < ARRAY_SIZE(forms); i++)
		check_settings(forms[i], "[max_qp][64k][odp][off]");
}

TEST(odd_lines_reach_the_caller)
{
	check_settings("", "");
	check_settings("odp", "[odp]");
	check_settings("odp=", "[odp][]");
	check_settings("=on", "[][on]");
	check_settings("a=b=c", "[a][b=c]");
	check_settings("a-b-c=-1", "[a_b_c][-1]");
	check_settings("max qp=1 2", "[max qp][1 2]");
	check_settings("\xc3\x84=1", "[\xc3\x84][1]");
}

/* To the kernel's isspace(), the last byte of this letter is a space. */
TEST(utf8_is_not_trimmed)
{
	u64 number;

	check_settings("comm=voil\xc3\xa0 ", "[comm][voil\xc3\xa0]");
	check_settings("\xa0%", "[\xa0%]");
	CHECK_EQ(srn_parse_number("4\xa0k", &number), -EINVAL);
}

TEST(switches)
{
	static const char * const pairs[][2] = {
		{ "off", "on" }, { "no", "yes" }, { "false", "true" }, { "0", "1" },
	};
	static const char * const others[] = { "", "o", "never", "you", "onn", "2", "10", "-1" };
	bool on = true;

	for (int i = 0; i < 2 * ARRAY_SIZE(pairs); i++) {
		CHECK_EQ(srn_parse_switch(pairs[i / 2][i % 2], &on), 0);
		CHECK_EQ(on, i % 2);
	}
	for (int i = 0; i < ARRAY_SIZE(others); i++)
		CHECK_EQ(srn_parse_switch(others[i], &on), -EINVAL);
}

static void check_number(const char *text, int err, u64 want)
{
	char *copy = strdup(text);
	u64 got;

	step("\"%s\"", text);
	CHECK_EQ(srn_parse_number(copy, &got), err);
	if (!err)
		CHECK_EQ(got, want);
	free(copy);
}

TEST(numbers)
{
	check_number("0", 0, 0);
	check_number("010", 0, 10);
	check_number("000000000000000000000000", 0, 0);
	check_number("0000000000000000000000004k", 0, 4096);
	check_number("0x1b", 0, 27);
	check_number("4k", 0, 4096);
	check_number("64 mb", 0, 67108864);
	check_number("3gib", 0, 3221225472);
	check_number("1t", 0, 1099511627776);
	check_number("18446744073709551615", 0, -1);
	check_number("0xffffffffffffffff", 0, -1);
	check_number("16777215t", 0, 0xffffff0000000000);
}

TEST(numbers_never_wrap)
{
	check_number("18446744073709551616", -ERANGE, 0);
	check_number("0x10000000000000000", -ERANGE, 0);
	check_number("16777216t", -ERANGE, 0);
	check_number("99999999999999999999999", -ERANGE, 0);
	check_number("999999999999999999999999", -ERANGE, 0);
}

TEST(what_could_be_misread_is_no_number)
{
	static const char * const texts[] = {
		"", "k", "-1", "1.5g", "1,024", "1 024", "1e3", "0x", "0xg", "0x10k", "1kk",
		"1ki", "1kbit", "1p", "1b", "on",
	};

	for (int i = 0; i < ARRAY_SIZE(texts); i++)
		check_number(texts[i], -EINVAL, 0);
}

TEST(random_numbers_with_units_survive_a_round_trip)
{
	static const char * const units[] = { "", "k", " mb", "gib", " t" };
	char text[64];

	for (int i = 0; i < ROUNDS; i++) {
		u64 number = random_u64() >> random_below(64);
		u32 power = random_below(ARRAY_SIZE(units));
		u64 want = number << 10 * power;

		sprintf(text, "%llu%s", number, units[power]);
		check_number(text, want >> 10 * power == number ? 0 : -ERANGE, want);
	}
}

TEST(random_text_stays_in_bounds)
{
	static const char likely[] = "==\n\r# \t-0x19Kib\xef\xbb\xbf";
	struct srn_setting setting;
	int numbers = 0;

	for (int i = 0; i < ROUNDS; i++) {
		u32 size = random_below(64);
		char *text = calloc(size + 1, 1);
		char *rest = text;
		u64 number;

		for (u32 n = 0; n < size; n++)
			text[n] = random_below(8) ? likely[random_below(sizeof(likely) - 1)] :
						    random_u64();
		while (srn_next_setting(&rest, &setting)) {
			CHECK(!strpbrk(setting.key, "=#\r\n-K"));
			if (!setting.value)
				continue;
			CHECK(!strpbrk(setting.value, "#\r\nK"));
			numbers += !srn_parse_number(setting.value, &number);
		}
		free(text);
	}
	CHECK(numbers > 100);
}
