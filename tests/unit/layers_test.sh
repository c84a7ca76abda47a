#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# tests/layers notices each kind of breach, in a copy of the sources.

top=$(dirname "$0")/../..
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
cp -r "$top"/{driver,tools} "$copy"
cases=0

# notices MESSAGE FILE LINE: with LINE added to FILE.
notices() {
	local output verdict='not ok'

	echo "$3" >>"$copy/$2"
	output=$("$top/tests/layers" "$copy") || [[ $output != *"$1"* ]] || verdict=ok
	echo "$verdict $((++cases)) - $2: $3"
	cp "$top/$2" "$copy/$2"
}

notices 'may not include driver/engine/cpu.h' driver/lease/pool.c '#include "../engine/cpu.h"'
notices 'may not include driver/lease' driver/hw/arm/backend.c '#include "../../lease/lease.h"'
notices 'may not include driver/core' tools/lib/set.c '#include "../../driver/core/sched.h"'
notices 'may not include tools/cpmu' tools/lib/set.c '#include "../cpmu/util.h"'
notices 'in a circle' tools/cpmu/report/csv.c '#include "../stat/stat.h"'
notices "private field" driver/pmu/pmu.c 'event->total_time_running = 0;'
notices "private field" driver/lease/lease.c 'task = event->ctx->task;'
notices "the lender's" driver/engine/counter.c 'index = lease->event->hw.idx;'
notices "an event's state" driver/pmu/groups.c 'carried->state = CPMU_STATE_OFF;'
notices "an event's state" driver/engine/rotate.c 'ev->state = state;'
