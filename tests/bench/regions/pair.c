// SPDX-License-Identifier: GPL-2.0-only
/*
 * Usage: pair cpmu|papi
 * Prints the machine's instructions for a begin and an end of a region, with the loop
 * around them. The events come from each library's environment variable.
 */
#include <cpmu.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "emulator.h"

#define PAIRS 1000

/* So that the linters need no papi.h. Both return 0 for success. */
int PAPI_hl_region_begin(const char *region);
int PAPI_hl_region_end(const char *region);

static struct cpmu_profile *profile;

static int run_cpmu(int pairs)
{
	int failed = 0;

	while (pairs--) {
		failed |= cpmu_region_begin(profile, "region");
		failed |= cpmu_region_end(profile, "region");
	}
	return failed;
}

static int run_papi(int pairs)
{
	int failed = 0;

	while (pairs--) {
		failed |= PAPI_hl_region_begin("region");
		failed |= PAPI_hl_region_end("region");
	}
	return failed;
}

int main(int argc, char **argv)
{
	bool papi = argc > 1 && !strcmp(argv[1], "papi");
	int (*run)(int) = papi ? run_papi : run_cpmu;
	struct cpmu_error error;
	uint64_t start;
	int failed;

	profile = papi ? NULL : cpmu_profile_open(NULL, &error);
	if (!papi && !profile) {
		fprintf(stderr, "%s\n", error.text);
		return 1;
	}
	failed = run(2);
	start = emu_instructions();
	failed |= run(PAIRS);
	printf("%lu\n", (emu_instructions() - start) / PAIRS);
	cpmu_profile_close(profile);
	return !!failed;
}
