// SPDX-License-Identifier: GPL-2.0-only
/* frozen COMMAND...: runs it while the emulator's counters count nothing. */
#include <sys/wait.h>

#include "lib/guest.h"

int main(int argc, char **argv)
{
	int status;

	if (argc < 2)
		fail("usage: frozen COMMAND...");
	emu_freeze_counters(true);
	if (!must(fork()))
		must(execvp(argv[1], argv + 1));
	must(wait(&status));
	emu_freeze_counters(false);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}
