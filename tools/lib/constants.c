// SPDX-License-Identifier: MIT
#include "constants.h"

#include <glob.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

/* A hypervisor may hide PMMIR_EL1, which has this number. */
static const struct width {
	uint32_t part;
	long slots;
} widths[] = { { 0x410fd400, 8 }, /* Neoverse V1 */
	       { 0x410fd490, 5 }, /* N2 */
	       { 0x410fd4f0, 8 }, /* V2 */
	       { 0x410fd830, 10 }, /* V3AE */
	       { 0x410fd840, 10 }, /* V3 */
	       { 0x410fd8e0, 5 }, /* N3 */
	       { 0xc00fac30, 4 }, /* AmpereOne */
	       {} };

static long slots_of_kernel_pmu(void)
{
	char text[32] = "";
	glob_t found;

	if (!glob("/sys/bus/event_source/devices/arm*/caps/slots", 0, NULL,
		  &found))
		cpmu_read_file(found.gl_pathv[0], text, sizeof(text));
	globfree(&found);
	return strtol(text, NULL, 16);
}

/* Returns 0 if they are unknown, or may differ between the cores. */
static long slots_of(const struct cpmu_arm_kinds *kinds)
{
	uint32_t part = kinds->midr[0] & CPMU_ARM_MIDR_PART;
	const struct width *width = widths;

	for (unsigned int i = 0; i < kinds->count; i++) {
		if ((kinds->midr[i] & CPMU_ARM_MIDR_PART) != part)
			return 0;
	}
	while (width->part && width->part != part)
		width++;
	return slots_of_kernel_pmu() ?: width->slots;
}

bool cpmu_constant(const struct cpmu_machine *machine, struct cpmu_word name,
		   double *value)
{
	long number;

	if (cpmu_word_is(name, "#slots"))
		number = slots_of(&machine->kinds) ?: -1;
	else if (cpmu_word_is(name, "#smt_on"))
		number = cpmu_read_number("/sys/devices/system/cpu/smt/active",
					  0);
	else if (cpmu_word_is(name, "#num_cpus"))
		number = sysconf(_SC_NPROCESSORS_CONF);
	else if (cpmu_word_is(name, "#num_cpus_online"))
		number = sysconf(_SC_NPROCESSORS_ONLN);
	else
		return false;
	*value = number < 0 ? NAN : (double)number;
	return true;
}

bool cpmu_is_cpu(const struct cpmu_machine *machine, struct cpmu_word midr)
{
	uint64_t first;

	if (!cpmu_word_number(midr, 16, &first))
		return false;
	for (unsigned int i = 0; i < machine->kinds.count; i++) {
		uint32_t core = machine->kinds.midr[i];

		if ((core ^ first) & CPMU_ARM_MIDR_PART || core < first)
			return false;
	}
	return machine->kinds.count;
}
