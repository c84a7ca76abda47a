// SPDX-License-Identifier: GPL-2.0-only
// The emulator can leave the PMU out.
// guest-all: arm64 cpu=neoverse-n1,pmu=off
// guest-all: amd64 cpu=EPYC,pmu=off
// module: none
#include "lib/guest.h"

TEST(the_kernel_finds_no_counters)
{
	check_eq(try_open(event_attr(STOCK, "cycles"), 0, -1, -1), -ENOENT);
	check_eq(emu_counter_value(0), UINT64_MAX);
}
