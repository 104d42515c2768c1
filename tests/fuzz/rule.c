// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A rule means what its text says, in any order, or is refused with one readable line. */
#include "fuzz.h"
#include "inject/rule_text.h"
#include "lib/profile_text.h"

#define ROUNDING 0.0000001	/* more than doubles lose here */

static char error[SRN_RULE_ERROR_SIZE];

static bool parse(const char *text, struct srn_rule_spec *spec)
{
	char *copy = strdup(text);
	int err = srn_rule_parse(copy, spec, error);

	free(copy);
	assert(err == (*error ? -EINVAL : 0));
	/* A full buffer would have cut off the list of choices. */
	assert(strlen(error) < sizeof(error) - 1);
	for (const char *c = error; *c; c++)
		assert(isprint((u8)*c));
	return !err;
}

/* What the code that applies a rule relies on. */
static void check_ranges(const struct srn_rule_spec *spec)
{
	assert(spec->action < SRN_ACTIONS && spec->trigger < SRN_TRIGGERS);
	assert((spec->action == SRN_DO_ERROR) == (spec->status != IB_WC_SUCCESS));
	assert(spec->status <= IB_WC_GENERAL_ERR);
	assert((spec->action == SRN_DO_REFUSE) == (spec->error < 0) && spec->error > -4096);
	assert((spec->action == SRN_DO_REFUSE) == (spec->trigger >= SRN_ON_OPEN_DEVICE));
	assert((spec->action == SRN_DO_DELAY || spec->action == SRN_DO_DELAY_COMPLETION) ==
	       !!spec->delay_ms);
	assert(spec->action != SRN_DO_DELAY_COMPLETION || !spec->incoming);
	assert(spec->action != SRN_DO_REJECT || spec->trigger == SRN_ON_CONNECT);
	assert(!spec->delivered || (spec->action == SRN_DO_ERROR && !spec->incoming));
	assert(!spec->both_ways || BIT(spec->action) & SRN_PACKET_ACTIONS);
	assert(spec->start_ms <= SRN_MAX_TIME_MS && spec->duration_ms <= SRN_MAX_TIME_MS);
	assert(spec->action != SRN_DO_RNR || spec->incoming);
	assert(spec->delay_ms <= SRN_MAX_DELAY_MS && spec->probability <= SRN_CERTAIN);
	assert(!spec->probability || !(spec->nth || spec->every));
	assert(spec->qpn < 0xffffff && !(spec->qpn && spec->nth_qp));
	assert((spec->action == SRN_DO_COUNT) == !!*spec->counter);
	assert(memchr(spec->counter, '\0', sizeof(spec->counter)));
	assert(!spec->period_ms || spec->duration_ms < spec->period_ms);
	assert(memchr(spec->command, '\0', sizeof(spec->command)));
}

/* Against the C library's reading. A probability may lose less than a millionth. */
static void check_fraction(const struct srn_setting *setting, const struct srn_rule_spec *spec)
{
	const u64 *ms = !strcmp(setting->key, "delay") ? &spec->delay_ms :
			!strcmp(setting->key, "start") ? &spec->start_ms :
			!strcmp(setting->key, "period") ? &spec->period_ms :
			!strcmp(setting->key, "duration") ? &spec->duration_ms : NULL;
	char *unit;
	double number = strtod(setting->value, &unit), lost;

	if (ms) {
		lost = number * (strchr(unit, 'm') ? 1 : 1000) - *ms;
		assert(lost > -ROUNDING && lost < ROUNDING);
	} else if (!strcmp(setting->key, "probability")) {
		lost = number * SRN_CERTAIN / (strchr(unit, '%') ? 100 : 1) - spec->probability;
		assert(lost > -ROUNDING && lost < 1);
	}
}

static void check_settings(char *text, const struct srn_rule_spec *spec)
{
	struct srn_rule_spec again;
	struct srn_setting setting;
	char *reversed = strdup("");

	while (srn_next_setting(&text, &setting)) {
		char *before = reversed;

		check_fraction(&setting, spec);
		assert(asprintf(&reversed, " %s = %s # x\r\n%s", setting.key, setting.value,
				before) > 0);
		free(before);
	}
	assert(parse(reversed, &again));
	assert(!memcmp(&again, spec, sizeof(again)));
	free(reversed);
}

size_t LLVMFuzzerMutate(u8 *data, size_t size, size_t max_size);

/* Few of libFuzzer's own mutations leave a number well-formed. */
size_t LLVMFuzzerCustomMutator(u8 *data, size_t size, size_t max_size, unsigned int seed)
{
	static const char figures[] = "0123456789.";
	size_t at = rand_r(&seed) % (size + 1);

	while (at < size && !isdigit(data[at]))
		at++;
	if (rand_r(&seed) % 2 || at == size || size == max_size)
		return LLVMFuzzerMutate(data, size, max_size);
	memmove(data + at + 1, data + at, size - at);
	data[at + rand_r(&seed) % 2] = figures[rand_r(&seed) % strlen(figures)];
	return size + 1;
}

bool fuzz(struct input *input)
{
	char *text = take_text(input);
	struct srn_rule_spec spec;
	bool accepted = parse(text, &spec);

	if (accepted) {
		check_ranges(&spec);
		check_settings(text, &spec);
	}
	free(text);
	return accepted;
}
