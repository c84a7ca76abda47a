#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# On a Zen 4 with Linux 7.3: the top-down shares of programs with phases, from cpmu
# and from perf on the kernel's PMU. The truth follows from the rates, and from
# exact counts of instructions and branches. It prints each run as JSON, for
# shares.jq.
set -eu

# shellcheck source=tests/guest/lib/pipelines.sh
. ./pipelines.sh

MS=400
PERIODS='500 1780 6300 22500 80000'

count() {
	# shellcheck disable=SC2086 # several arguments
	with-rates $ZEN4_PHASES -- "$@" -- rhythm "$kind" "$period" $MS $run
}

run=0
for kind in fixed uniform exponential; do
	for period in $PERIODS; do
		run=$((run + 1))
		echo $run >/sys/module/custom_pmu/parameters/seed
		count cpmu stat -e instructions:u,branches:u --json -o exact
		count cpmu stat -M topdown:u --json -o ours
		# perf 7.3 would open some of its events on our PMU too.
		rmmod custom_pmu
		count perf stat --all-user -M PipelineL1,PipelineL2 --json-output -o perf
		insmod "$MODULE"
		printf '{"run": "%s", "rates": "%s", "exact": %s, "ours": %s, "perf": [%s]}\n' \
			"$kind $period" "$(printf %s "$ZEN4_PHASES" | tr '\n' ' ')" \
			"$(cat exact)" "$(cat ours)" "$(grep '^{' perf | paste -sd ,)"
	done
done
