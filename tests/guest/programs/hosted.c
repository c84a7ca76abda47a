// SPDX-License-Identifier: GPL-2.0-only
/*
 * hosted filter EVENT | starve MASK | slow NANOSECONDS COMMAND...: runs the command
 * under the emulator's model of KVM. A slow host takes that long for a new event.
 */
#include <sys/wait.h>

#include "lib/guest.h"

int main(int argc, char **argv)
{
	unsigned long number;
	int status;

	if (argc < 4)
		fail("usage: hosted filter|starve|slow NUMBER COMMAND...");
	number = strtoul(argv[2], NULL, 0);
	if (!strcmp(argv[1], "filter"))
		emu_host_filter(number, true);
	else if (!strcmp(argv[1], "starve"))
		emu_host_starve(number);
	else
		emu_host_costs(EMU_HOST_TRAP_NS, number);
	if (!must(fork()))
		must(execvp(argv[3], argv + 3));
	must(wait(&status));
	emu_host_restore();
	return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}
