// SPDX-License-Identifier: GPL-2.0-only
/*
 * loop spin|branchy|straight TURNS: runs one of the loops of loops.h.
 *
 * The rest of the program is the same each time, so two runs whose TURNS have
 * as many digits differ by the loop alone, given the same address layout.
 */
#include "lib/guest.h"

int main(int argc, char **argv)
{
	uint64_t turns = argc == 3 ? strtoull(argv[2], NULL, 10) : 0;

	if (turns && !strcmp(argv[1], "spin"))
		spin(turns);
	else if (turns && !strcmp(argv[1], "branchy"))
		branchy(turns);
	else if (turns && !strcmp(argv[1], "straight"))
		straight(turns);
	else
		fail("usage: loop spin|branchy|straight TURNS");
	return 0;
}
