// SPDX-License-Identifier: GPL-2.0-only
// guest: icount
// guest: arm64 cpu=max icount
// guest: amd64 cpu=EPYC-Rome|EPYC-Genoa icount
// guest-all: arm64 cpu=cortex-a53 icount
// guest-all: amd64 cpu=EPYC-Milan|Dhyana|EPYC,perfctr-core=off icount
/* What the PMU says about each model of CPU. */
#include <glob.h>

#include "lib/guest.h"

#define FILE_IS(name, text) check_str(read_text(CUSTOM_PMU_SYSFS name), text)

static const struct model {
	const char *cpu, *name, *width, *counters;
	size_t own_names; /* on Arm, besides the common events' */
} models[] = {
	{ "cortex-a53", "pmuv3", "32", "6", 30 },
	{ "neoverse-n1", "pmuv3p1", "32", "6", 64 },
	{ "max", "pmuv3p5", "64", "6", 0 },
	{ "EPYC", "zen1", "48", "6", 271 },
	{ "EPYC,perfctr-core=off", "zen1", "48", "4", 271 },
	{ "Dhyana", "zen1", "48", "6", 271 },
	{ "EPYC-Rome", "zen2", "48", "6", 199 },
	{ "EPYC-Milan", "zen3", "48", "6", 223 },
	{ "EPYC-Genoa", "zen4", "48", "6", 336 },
};

static const struct model *this_model(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(models); i++)
		if (cpu_is(models[i].cpu))
			return &models[i];
	fail("this model of CPU is not in the table");
}

static glob_t files(const char *pattern)
{
	glob_t found = {};

	glob(pattern, 0, NULL, &found);
	return found;
}

TEST(caps_describe_the_cpu)
{
	FILE_IS("/caps/backend", ON_ARM ? "arm" : "amd");
	FILE_IS("/caps/carries", "1");
	FILE_IS("/caps/model", this_model()->name);
	FILE_IS("/caps/counter_width", this_model()->width);
	FILE_IS("/caps/num_counters", this_model()->counters);
}

TEST(the_format_is_that_of_the_register)
{
	FILE_IS("/format/event", ON_ARM ? "config:0-15" : "config:0-7,32-35");
	if (ON_ARM)
		return;
	FILE_IS("/format/umask", "config:8-15");
	FILE_IS("/format/edge", "config:18");
	FILE_IS("/format/inv", "config:23");
	FILE_IS("/format/cmask", "config:24-31");
}

/* With one, perf would take the machine for a hybrid. */
TEST(there_is_no_cpus_file)
{
	check_eq(access(CUSTOM_PMU_SYSFS "/cpus", F_OK), -1);
}

/* The kernel's driver reads PMCEID too, but does not name SW_INCR everywhere. */
static void check_arm_names(void)
{
	glob_t theirs = files("/sys/bus/event_source/devices/armv8*/events/*");
	size_t named = 0;

	for (size_t i = 0; i < theirs.gl_pathc; i++) {
		char name[64], text[64];

		snprintf(name, sizeof(name), "arm_%s",
			 basename(theirs.gl_pathv[i]));
		snprintf(text, sizeof(text), "event=0x%04llx",
			 event_attr(OURS, name).config);
		check_str(read_text(theirs.gl_pathv[i]), text);
		named += !!strcmp(name, "arm_sw_incr");
	}
	check_eq(files(CUSTOM_PMU_SYSFS "/events/arm_*").gl_pathc,
		 named + 1 + this_model()->own_names);
}

TEST(vendor_names_are_those_of_the_model)
{
	check_eq(files(CUSTOM_PMU_SYSFS "/events/amd_*").gl_pathc,
		 ON_ARM ? 0 : this_model()->own_names);
	if (!strcmp(this_model()->name, "zen1")) {
		FILE_IS("/events/amd_ic_oc_mode_switch",
			"event=0x28a,umask=0x03");
	} else if (!strcmp(this_model()->name, "zen2")) {
		FILE_IS("/events/amd_fp_retired_ser_ops.sse_bot_ret",
			"event=0x05,umask=0x08");
	} else if (!strcmp(this_model()->name, "zen4")) {
		FILE_IS("/events/amd_de_no_dispatch_per_slot.backend_stalls",
			"event=0x1a0,umask=0x1e");
	}
	if (ON_ARM)
		check_arm_names();
}
