// SPDX-License-Identifier: GPL-2.0-only
/*
 * with-rates [CONFIG=RATE/UNIT[+RATE/UNIT]... | others]... -- COMMAND...
 *
 * Runs the command while the emulator gives events these rates, and exits as it
 * does. It needs nothing of lib/, so that any guest can have it.
 */
#include <err.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../emulator.h"

#define FAILED 125

static const char *const units[EMU_UNITS] = {
	[EMU_PER_INSTRUCTION] = "instruction",
	[EMU_PER_CYCLE] = "cycle",
	[EMU_PER_BRANCH] = "branch",
	[EMU_PER_TAKEN_BRANCH] = "taken-branch",
	[EMU_PER_LOAD] = "load",
	[EMU_PER_STORE] = "store",
	[EMU_PER_MISPREDICT] = "mispredict",
	[EMU_PER_L1D_MISS] = "l1d-miss",
	[EMU_PER_L2D_MISS] = "l2d-miss",
	[EMU_PER_L1I_MISS] = "l1i-miss",
	[EMU_PER_FRONTEND_STALL] = "frontend-stall",
	[EMU_PER_BACKEND_STALL] = "backend-stall",
};

static void set_term(uint64_t config, const char *term)
{
	char *end;
	double rate = strtod(term, &end);

	if (end == term || *end != '/' || !(rate >= 0 && rate <= EMU_MAX_RATE))
		errx(FAILED, "'%s' is not RATE/UNIT, with a rate from 0 to %d",
		     term, EMU_MAX_RATE);
	for (int unit = 0; unit < EMU_UNITS; unit++) {
		if (!strcmp(end + 1, units[unit])) {
			emu_set_rate(config, unit, rate);
			return;
		}
	}
	errx(FAILED, "unknown unit '%s'", end + 1);
}

static void set_rates(char *argument)
{
	char *terms;
	uint64_t config = strtoull(argument, &terms, 0);

	if (terms == argument || *terms++ != '=')
		errx(FAILED, "'%s' does not start with CONFIG=", argument);
	while (terms)
		set_term(config, strsep(&terms, "+"));
}

int main(int argc, char **argv)
{
	int at = 1, status, error;
	pid_t child;

	atexit(emu_clear_rates);
	for (; at < argc && strcmp(argv[at], "--") != 0; at++) {
		if (!strcmp(argv[at], "others"))
			emu_rate_others();
		else
			set_rates(argv[at]);
	}
	if (++at >= argc)
		errx(FAILED, "no command: give one after '--'");

	error = posix_spawnp(&child, argv[at], NULL, NULL, argv + at, environ);
	if (error)
		errx(FAILED, "%s: %s", argv[at], strerror(error));
	if (waitpid(child, &status, 0) < 0)
		err(FAILED, "waitpid");
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
