#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The guest's half of "run".
set -euo pipefail

RUNS=10

# mean_us COMMAND...: through dash, whose vfork adds less than bash's fork.
mean_us() {
	local start script

	script=$(yes '"$@" -o /dev/null -- true' | head -n $RUNS) || true
	"$@" -o /dev/null -- true # warms the kernel up
	start=${EPOCHREALTIME/./}
	dash -ec "$script" dash "$@"
	echo $(((${EPOCHREALTIME/./} - start) / RUNS))
}

# row LABEL EVENTS [CPMU OPTION]...
row() {
	local ours theirs

	ours=$(mean_us cpmu stat "${@:3}")
	theirs=$(mean_us /usr/bin/perf stat -e "$2")
	awk "BEGIN { printf \"%8s %10d %10d %7.2f\n\", \"$1\", $ours, $theirs, $ours / $theirs }"
}

printf '%8s %10s %10s %7s\n' events 'cpmu (us)' 'perf (us)' ratio
names=(instructions cycles branches cycles)
for count in 1 4 8 20; do
	events=custom_pmu/instructions/
	for ((i = 1; i < count; i++)); do
		events+=,custom_pmu/${names[i % 4]}/
	done
	row $count "$events" -e "$events"
done

group=$(cpmu list --names generic | grep -Ex 'cycles|instructions|branch.*' |
	sed 's|.*|custom_pmu/&/|' | paste -sd ,)
row default "task-clock,context-switches,cpu-migrations,page-faults,{$group}"
