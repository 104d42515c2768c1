// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/nodemask.h>
#include <linux/random.h>
#include <linux/seq_file.h>

#include "control/profile.h"
#include "lib/profile_text.h"
#include "transport/timing.h"

#define SRN_TYPE_PREFIX		KBUILD_MODNAME "_"
#define SRN_MAX_QUOTE		48
#define SRN_MAX_ACK_TIMEOUT	31

enum srn_key_form {
	SRN_AS_FEATURE,
	SRN_AS_LIMIT,
	SRN_AS_MTU,
	SRN_AS_OPTIONS,
	/* The remaining forms are not capabilities. */
	SRN_AS_BEHAVIOUR,	/* a switch for the capability negotiation */
	SRN_AS_SWITCH,
	SRN_AS_TIMEOUT,
	SRN_AS_TIMING,
	SRN_AS_SEED,
	SRN_AS_NODE,
};

struct srn_profile_key {
	const char *name;
	enum srn_key_form form;
	u32 feature;		/* that the key switches or depends on */
	u32 offset;
	u32 minimum;
};

#define FEATURE(name, bit) { name, SRN_AS_FEATURE, SRN_FEATURE_##bit }
#define NUMBER(name, form, feature, field, minimum) \
	{ name, form, feature, offsetof(struct srn_caps, field), minimum }
#define LIMIT(name, feature, field) NUMBER(name, SRN_AS_LIMIT, feature, field, 1)
#define BEHAVIOUR(field) \
	{ #field, SRN_AS_BEHAVIOUR, 0, offsetof(struct srn_profile, field) }

static const struct srn_profile_key keys[] = {
	FEATURE("atomics", ATOMICS),
	FEATURE("timestamps", TIMESTAMPS),
	FEATURE("roce_v1", ROCE_V1),
	FEATURE("uc", UC),
	FEATURE("ud", UD),
	FEATURE("xrc", XRC),
	FEATURE("srq", SRQ),
	FEATURE("dc", DC),
	FEATURE("devx", DEVX),
	FEATURE("memory_windows", WINDOWS),
	FEATURE("device_memory", DEVICE_MEMORY),
	FEATURE("odp", ODP),
	FEATURE("odp_implicit", ODP_IMPLICIT),
	FEATURE("odp_rc_srq_receive", ODP_RC_SRQ),
	FEATURE("odp_ud_srq_receive", ODP_UD_SRQ),
	FEATURE("odp_xrc_srq_receive", ODP_XRC_SRQ),
	FEATURE("ece", ECE),
	FEATURE("selective_retransmit", SELECTIVE),
	FEATURE("multicast", MULTICAST),
	FEATURE("block_multicast_loopback", BLOCK_LOOPBACK),
	FEATURE("error_cqe", ERROR_CQES),
	FEATURE("cq_moderation", CQ_MODERATION),
	FEATURE("scatter_to_cqe", SCATTER),
	FEATURE("dmabuf", DMABUF),
	LIMIT("max_qp", 0, max_qp),
	LIMIT("max_qp_wr", 0, max_qp_wr),
	LIMIT("max_sge", 0, max_sge),
	LIMIT("max_rd_atomic", 0, max_rd_atomic),
	LIMIT("max_cq", 0, max_cq),
	LIMIT("max_cqe", 0, max_cqe),
	LIMIT("max_srq", SRN_FEATURE_SRQ, max_srq),
	LIMIT("max_srq_wr", SRN_FEATURE_SRQ, max_srq_wr),
	LIMIT("max_srq_sge", SRN_FEATURE_SRQ, max_srq_sge),
	LIMIT("max_pd", 0, max_pd),
	LIMIT("max_ah", 0, max_ah),
	LIMIT("max_mr", 0, max_mr),
	LIMIT("max_mr_size", 0, max_mr_size),
	LIMIT("max_msg_size", 0, max_message),
	NUMBER("max_mtu", SRN_AS_MTU, 0, max_mtu, 256),
	LIMIT("max_mcast_groups", SRN_FEATURE_MULTICAST, max_groups),
	LIMIT("max_mcast_qp_attach", SRN_FEATURE_MULTICAST, max_group_members),
	NUMBER("ece_options", SRN_AS_OPTIONS, SRN_FEATURE_ECE, ece_options, 0),
	{ "min_ack_timeout", SRN_AS_TIMEOUT },
	{ "ecn", SRN_AS_SWITCH, 0, offsetof(struct srn_profile, ecn) },
	{ "timing", SRN_AS_TIMING },
	{ "timing_seed", SRN_AS_SEED },
	{ "pci", SRN_AS_SWITCH, 0, offsetof(struct srn_profile, pci) },
	{ "numa_node", SRN_AS_NODE },
	{ "own_counters", SRN_AS_SWITCH, 0, offsetof(struct srn_profile, own_counters) },
	BEHAVIOUR(driver_asks),
	BEHAVIOUR(set_caps_fails),
	{}
};

static enum srn_timing_mode default_timing = SRN_TIMING_SAMPLED;

static int set_default_timing(const char *value, const struct kernel_param *param)
{
	int mode = sysfs_match_string(srn_timing_names, value);

	if (mode < 0)
		return mode;
	WRITE_ONCE(default_timing, mode);
	return 0;
}

static int get_default_timing(char *page, const struct kernel_param *param)
{
	return sysfs_emit(page, "%s\n", srn_timing_names[READ_ONCE(default_timing)]);
}

module_param_call(timing, set_default_timing, get_default_timing, NULL, 0644);
MODULE_PARM_DESC(timing, "For new adapters whose profile has no timing: immediate, sampled or late");

/* Returns the width for "%*pE", which escapes the user's text and keeps it on one line. */
static int quoted(const char *text)
{
	return strnlen(text, SRN_MAX_QUOTE);
}

static u64 number_in(const struct srn_caps *caps,
		     const struct srn_profile_key *key)
{
	return *(const u64 *)((const void *)caps + key->offset);
}

static bool has_key(const struct srn_backend *backend,
		    const struct srn_profile_key *key)
{
	if (key->form == SRN_AS_BEHAVIOUR)
		return backend->ops.negotiate;
	if (key->form == SRN_AS_LIMIT && !number_in(&backend->caps, key))
		return false;
	return !(key->feature &
		 ~(backend->caps.features | backend->optional_features));
}

int srn_profile_refuse(struct srn_profile *profile, const char *fmt, ...)
{
	size_t used = strlen(profile->error);
	va_list args;

	va_start(args, fmt);
	vsnprintf(profile->error + used, sizeof(profile->error) - used, fmt, args);
	va_end(args);
	return -EINVAL;
}

static int set_switch(struct srn_profile *profile,
		      const struct srn_profile_key *key, const char *value)
{
	bool on;

	if (srn_parse_switch(value, &on))
		return srn_profile_refuse(profile,
					  "%s cannot be \"%*pE\"; it takes on or off (also yes, no, true, false, 1, 0)",
					  key->name, quoted(value), value);

	if (key->form != SRN_AS_FEATURE)
		*(bool *)((void *)profile + key->offset) = on;
	else if (on)
		profile->caps.features |= key->feature;
	else
		profile->caps.features &= ~key->feature;
	return 0;
}

static int set_number(struct srn_profile *profile,
		      const struct srn_backend *backend,
		      const struct srn_profile_key *key, const char *value)
{
	u64 number, maximum = key->form == SRN_AS_OPTIONS ?
			      SRN_OPTION_SELECTIVE - 1 :
			      number_in(&backend->caps, key);

	if (!srn_parse_number(value, &number) && number >= key->minimum &&
	    number <= maximum &&
	    (key->form != SRN_AS_MTU || is_power_of_2(number))) {
		*(u64 *)((void *)&profile->caps + key->offset) = number;
		return 0;
	}

	srn_profile_refuse(profile, "%s cannot be \"%*pE\"; ", key->name,
			   quoted(value), value);
	if (key->form == SRN_AS_OPTIONS)
		return srn_profile_refuse(profile, "it takes 0 to %#llx", maximum);
	return srn_profile_refuse(profile, "it takes %s%u to %llu",
				  key->form == SRN_AS_MTU ? "a power of two from " : "",
				  key->minimum, maximum);
}

static int set_timeout_or_seed(struct srn_profile *profile,
			       const struct srn_profile_key *key, const char *value)
{
	u32 maximum = key->form == SRN_AS_SEED ? U32_MAX : SRN_MAX_ACK_TIMEOUT;
	u64 number;

	if (srn_parse_number(value, &number) || number > maximum)
		return srn_profile_refuse(profile, "%s cannot be \"%*pE\"; it takes 0 to %u",
					  key->name, quoted(value), value, maximum);
	if (key->form == SRN_AS_SEED)
		profile->timing_seed = number;
	else
		profile->min_ack_timeout = number;
	return 0;
}

static int set_timing(struct srn_profile *profile, const char *value)
{
	int mode = match_string(srn_timing_names, ARRAY_SIZE(srn_timing_names), value);

	if (mode < 0)
		return srn_profile_refuse(profile,
					  "timing cannot be \"%*pE\"; it takes immediate, sampled or late",
					  quoted(value), value);
	profile->timing = mode;
	return 0;
}

static int set_profile_node(struct srn_profile *profile, const char *value)
{
	u64 number;

	if (!strcmp(value, "-1"))
		profile->numa_node = NUMA_NO_NODE;
	else if (!srn_parse_number(value, &number) && number < nr_node_ids && node_online(number))
		profile->numa_node = number;
	else
		return srn_profile_refuse(profile,
					  "numa_node cannot be \"%*pE\"; it takes -1, or one of this machine's nodes: %*pbl",
					  quoted(value), value, nodemask_pr_args(&node_online_map));
	return 0;
}

static int unknown_key(struct srn_profile *profile,
		       const struct srn_backend *backend, const char *name)
{
	const struct srn_profile_key *key;

	srn_profile_refuse(profile, "unknown key \"%*pE\"; the keys are backend",
			   quoted(name), name);
	for (key = keys; key->name; key++)
		if (has_key(backend, key))
			srn_profile_refuse(profile, ", %s", key->name);
	return -EINVAL;
}

static int apply(struct srn_profile *profile, const struct srn_backend *backend,
		 const struct srn_setting *setting)
{
	const struct srn_profile_key *key;

	if (!setting->value)
		return srn_profile_refuse(profile,
					  "\"%*pE\" is not of the form KEY=VALUE",
					  quoted(setting->key), setting->key);
	if (!strcmp(setting->key, "backend"))
		return 0;

	for (key = keys; key->name; key++) {
		if (strcmp(key->name, setting->key) || !has_key(backend, key))
			continue;
		if (key->form == SRN_AS_FEATURE || key->form == SRN_AS_BEHAVIOUR ||
		    key->form == SRN_AS_SWITCH)
			return set_switch(profile, key, setting->value);
		if (key->form == SRN_AS_TIMEOUT || key->form == SRN_AS_SEED)
			return set_timeout_or_seed(profile, key, setting->value);
		if (key->form == SRN_AS_TIMING)
			return set_timing(profile, setting->value);
		if (key->form == SRN_AS_NODE)
			return set_profile_node(profile, setting->value);
		return set_number(profile, backend, key, setting->value);
	}
	return unknown_key(profile, backend, setting->key);
}

int srn_profile_link_type(const char *text, char type[MODULE_NAME_LEN])
{
	char *copy = kstrdup(text, GFP_KERNEL), *rest = copy;
	struct srn_setting setting;
	int err = -ENODATA;

	if (!copy)
		return -ENOMEM;
	while (srn_next_setting(&rest, &setting)) {
		if (setting.value && !strcmp(setting.key, "backend")) {
			snprintf(type, MODULE_NAME_LEN, SRN_TYPE_PREFIX "%s",
				 setting.value +
				 str_has_prefix(setting.value, SRN_TYPE_PREFIX));
			err = 0;
		} else if (err) {
			err = -ENOENT;
		}
	}
	kfree(copy);
	return err;
}

int srn_profile_read(struct srn_profile *profile,
		     const struct srn_link_type *type, const char *text)
{
	const struct srn_backend *backend = type->backend;
	char named[MODULE_NAME_LEN], *copy, *rest;
	struct srn_setting setting;
	struct srn_error_info errinfo;
	int err = 0;

	memset(profile, 0, sizeof(*profile));
	profile->caps = backend->caps;
	profile->driver_asks = true;
	profile->own_counters = true;
	profile->timing = READ_ONCE(default_timing);
	profile->timing_seed = get_random_u32();
	profile->numa_node = NUMA_NO_NODE;
	if (!srn_profile_link_type(text, named) && strcmp(named, type->link_ops.type))
		return srn_profile_refuse(profile,
					  "the profile is for %*pE, not for %s",
					  quoted(named), named,
					  type->link_ops.type);

	copy = kasprintf(GFP_KERNEL, "%s\n%s", backend->default_profile ?: "", text);
	if (!copy) {
		srn_profile_refuse(profile, "out of kernel memory");
		return -ENOMEM;
	}
	for (rest = copy; !err && srn_next_setting(&rest, &setting);)
		err = apply(profile, backend, &setting);
	kfree(copy);

	if (!err && backend->ops.check_caps &&
	    backend->ops.check_caps(&profile->caps, &errinfo))
		err = srn_profile_refuse(profile, "%s", errinfo.text);
	return err;
}

static void show_value(struct seq_file *file, const struct srn_caps *caps,
		       const struct srn_profile_key *key)
{
	if (!caps)
		seq_puts(file, " -");
	else if (key->form == SRN_AS_FEATURE)
		seq_puts(file, caps->features & key->feature ? " on" : " off");
	else if (key->form == SRN_AS_OPTIONS)
		seq_printf(file, " 0x%llx", number_in(caps, key));
	else
		seq_printf(file, " %llu", number_in(caps, key));
}

void srn_profile_show(struct seq_file *file, const struct srn_backend *backend,
		      const struct srn_firmware *firmware)
{
	const struct srn_profile_key *key;

	seq_puts(file, "capability maximum requested current\n");
	for (key = keys; key->name; key++) {
		if (key->form >= SRN_AS_BEHAVIOUR || !has_key(backend, key))
			continue;
		seq_puts(file, key->name);
		show_value(file, &firmware->maximum, key);
		show_value(file, firmware->asked ? &firmware->requested : NULL, key);
		show_value(file, &firmware->active, key);
		seq_putc(file, '\n');
	}
}
