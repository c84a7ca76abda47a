#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# On a Zen 4 with Linux 7.3: the top-down shares of programs with phases, from cpmu
# and from perf on the kernel's PMU. The truth follows from the rates, and from
# exact counts of instructions and branches. It prints
#
#   KIND PERIOD READER SHARE TRUTH VALUE [LOW HIGH]
set -eu

# shellcheck source=tests/guest/lib/pipelines.sh
. ./pipelines.sh

# With $b branches for each instruction: our name, perf's, and the share
# shellcheck disable=SC2016 # jq expands its own
TRUTH='(.events[1].count / .events[0].count) as $b |
	[$rates | splits("\\s+") | [scan("([0-9.]+)/(.)") |
		(.[0] | tonumber) * (if .[1] == "b" then $b else 1 end)] | add] as
	[$cycles, $retired, $microcode, $dispatched, $front, $empty, $back, $smt,
		$waits, $loads, $misses, $resyncs] |
	(($dispatched - $retired) / ($misses + $resyncs)) as $flush | [
	["retiring", "retiring", $retired],
	["retiring.fast-path", "retiring_fastpath", $retired - $microcode],
	["retiring.microcode", "retiring_microcode", $microcode],
	["bad-speculation", "bad_speculation", $dispatched - $retired],
	["bad-speculation.mispredicts", "bad_speculation_mispredicts", $misses * $flush],
	["bad-speculation.restarts", "bad_speculation_pipeline_restarts", $resyncs * $flush],
	["frontend-bound", "frontend_bound", $front],
	["frontend-bound.latency", "frontend_bound_latency", 6 * $empty],
	["frontend-bound.bandwidth", "frontend_bound_bandwidth", $front - 6 * $empty],
	["backend-bound", "backend_bound", $back],
	["backend-bound.memory", "backend_bound_memory", $back * $loads / $waits],
	["backend-bound.core", "backend_bound_cpu", $back * (1 - $loads / $waits)],
	["smt-contention", "smt_contention", $smt]] |
	map(.[2] *= 100 / 6 / $cycles)'
MS=400
PERIODS='500 1780 6300 22500 80000'

count() {
	# shellcheck disable=SC2086 # several arguments
	with-rates $ZEN4_PHASES -- "$@" -- rhythm "$kind" "$period" $MS $run
}

with_cpmu() {
	echo $run >/sys/module/custom_pmu/parameters/seed
	cpmu stat -e instructions:u,branches:u --json -o json -- \
		rhythm "$kind" "$period" $MS $run
	jq --arg rates "$ZEN4_PHASES" "$TRUTH" json >"truth-$run"
	count cpmu stat -M topdown:u --json -o json
	jq -r --arg run "$kind $period" --slurpfile truth "truth-$run" '
		INDEX(.metrics[]; .name) as $ours | $truth[0][] |
		[$run, "cpmu", .[0], .[2], ($ours["topdown.\(.[0]):u"] | .value, .ci95[]?)] |
		join(" ")' json
}

with_perf() {
	count perf stat --all-user -M PipelineL1,PipelineL2 --json-output -o json
	grep '^{' json | jq -rs --arg run "$kind $period" --slurpfile truth "truth-$run" '
		INDEX(.[]; ."metric-unit" // "" | sub(".* "; "")) as $perf | $truth[0][] |
		[$run, "perf", .[0], .[2],
			$perf[.[1]]."metric-value" // error("perf has no \(.[1])")] | join(" ")'
}

run=0
for kind in fixed uniform exponential; do
	for period in $PERIODS; do
		run=$((run + 1))
		with_cpmu
		# perf 7.3 would open some of its events on our PMU too.
		rmmod custom_pmu
		with_perf
		insmod "$MODULE"
	done
done
