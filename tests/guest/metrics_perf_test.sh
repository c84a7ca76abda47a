#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest-all: amd64 7.3 cpu=EPYC|EPYC-Rome|EPYC-Milan|EPYC-Genoa|EPYC-Turin|EPYC-Venice icount
# guest-all: arm64 7.3 cpu=neoverse-n1,all-events=on|neoverse-v1,all-events=on icount
# guest-all: arm64 7.3 cpu=neoverse-n2,all-events=on|neoverse-v2,all-events=on icount
# guest-all: arm64 7.3 cpu=neoverse-n2,all-events=on,midr=0x410fd492 icount
# guest-all: arm64 7.3 cpu=neoverse-n3,all-events=on|neoverse-v3ae,all-events=on icount
# guest-all: arm64 7.3 cpu=ampere1,all-events=on icount
# timeout: 900
# Each vendor's metric, against perf's own on the kernel's PMU. Every event has a
# rate of its own, so a wrong code or formula shows.
# shellcheck shell=dash
# shellcheck disable=SC2016 # jq expands its own

# shellcheck source=tests/guest/lib/cpmu.sh
. cpmu.sh

# So long that each of perf's groups, up to 70 of 4 ms, has a turn
TURNS=10000000
INSTRUCTIONS_PER_TURN=32

# The loop has so few branches that those of its start-up would matter.
RARE_AMD='0xc2=0.11/instruction 0xc3=0.007/instruction'
RARE_ARM='0x21=0.11/instruction 0x12=0.13/instruction'

count() {
	local rates="$RARE_AMD"

	! on_arm || rates=$RARE_ARM
	# shellcheck disable=SC2086 # several words
	with-rates others $rates -- "$@" >output 2>&1 ||
		fail "failed: $*: $(cat output)"
}

test_every_metric_agrees() {
	local names instructions

	cpmu list --json | jq -r '.groups[].description | split(", ")[]' >ours
	cpmu list --names metric >>ours
	# perf 7.3 would open some of its events on our PMU too.
	rmmod custom_pmu
	names=$(perf list --raw-dump metric | tr ' ' '\n' | grep -Fxf ours | paste -sd ,)
	# One group's long turn would have all of the start-up, so perf skips that.
	count perf stat -D 5 -e instructions -M "$names" --json-output \
		-o report loop straight $TURNS
	grep '^{' report >perf
	instructions=$(jq -s 'map(select(.event // "" | test("^instructions")))[0] |
		."counter-value" | tonumber | floor' perf)

	# As many instructions again. In passes, so that only perf's are estimates.
	insmod "$MODULE"
	count cpmu stat --passes -M "$(echo "$names" | sed 's/,/:u,/g'):u" \
		--json -o ours loop straight $((instructions / INSTRUCTIONS_PER_TURN))

	jq -s --slurpfile ours ours '
		def plain: gsub("_"; "-") | rtrimstr(":u");
		INDEX(.[]; ."metric-unit" // "" | sub(".* "; "") | plain) as $perf |
		$ours[0].metrics | map({name, value,
			perf: ($perf[.name | plain]."metric-value" // "none" | tonumber? // null)})' perf >json
	note "$(jq length json) metrics"
	check_json 'length >= 8'
	# The elapsed time has each tool's own work too.
	jq -c '.[] | (if .name | test("mips|gflops") then 0.04 else 0.005 end) as $share |
		select(.value == null or .perf == null or
			(.value - .perf | fabs) > $share * (.perf | fabs) + 1e-5)' json >unlike
	check_eq 'what differs' "$(cat unlike)" ''
}

run_tests "$@"
