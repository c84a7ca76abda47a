#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The guest's half of "run".
set -euo pipefail

# median_us COMMAND...
median_us() {
	local start

	for _ in {1..9}; do
		start=${EPOCHREALTIME/./}
		"$@" -o /dev/null -- true
		echo $((${EPOCHREALTIME/./} - start))
	done | sort -n | sed -n 5p
}

printf '%8s %10s %10s %7s\n' events 'cpmu (us)' 'perf (us)' ratio
for count in 1 4 20; do
	names=(instructions cycles branches cycles)
	events=custom_pmu/instructions/
	for ((i = 1; i < count; i++)); do
		events+=,custom_pmu/${names[i % 4]}/
	done
	ours=$(median_us cpmu stat -e "$events")
	theirs=$(median_us /usr/bin/perf stat -e "$events")
	awk "BEGIN { printf \"%8d %10d %10d %7.2f\n\", $count, $ours, $theirs, $ours / $theirs }"
done
