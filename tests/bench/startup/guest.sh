#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The guest's half of "run".
set -euo pipefail

RUNS=10

# mean_us COMMAND...: through dash, whose vfork adds less than bash's fork.
mean_us() {
	local start script

	script=$(yes '"$@" -o /dev/null -- true' | head -n $RUNS) || true
	start=${EPOCHREALTIME/./}
	dash -ec "$script" dash "$@"
	echo $(((${EPOCHREALTIME/./} - start) / RUNS))
}

printf '%8s %10s %10s %7s\n' events 'cpmu (us)' 'perf (us)' ratio
for count in 1 4 8 20; do
	names=(instructions cycles branches cycles)
	events=custom_pmu/instructions/
	for ((i = 1; i < count; i++)); do
		events+=,custom_pmu/${names[i % 4]}/
	done
	ours=$(mean_us cpmu stat -e "$events")
	theirs=$(mean_us /usr/bin/perf stat -e "$events")
	awk "BEGIN { printf \"%8d %10d %10d %7.2f\n\", $count, $ours, $theirs, $ours / $theirs }"
done
