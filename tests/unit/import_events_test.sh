#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# tools/import-events, on a small imitation of perf's tables.

import=$(dirname "$0")/../../tools/import-events
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
arch=$work/tools/perf/pmu-events/arch
cases=0

# put DIRECTORY JSON
put() {
	mkdir -p "$arch/$1"
	echo "$2" >"$arch/$1/events.json"
}

# report NAME COMMAND...
report() {
	local verdict=ok

	"${@:2}" || verdict='not ok'
	echo "$verdict $((++cases)) - $1"
}

rows_are() {
	diff <(grep -v '^/\*' "$work/out/$1") -
}

# refuses MESSAGE JSON: with JSON as Zen 3's table, and writes nothing.
refuses() {
	local output

	put x86/amdzen3 "$2"
	! output=$("$import" "$work" "$work/refused" 2>&1) &&
		[[ $output == *"$1"* && ! -e $work/refused ]]
}

while read -r directory; do
	put "arm64/$directory" '[]'
done < <(grep -oE '=(arm|ampere)/[a-z0-9-]+' "$import" | tr -d =)
while read -r directory; do
	put "x86/$directory" '[{"EventName": "a.b", "EventCode": "0x1A0", "UMask": "0x3"}]'
done < <(grep -oE 'amdzen[0-9]+' "$import")
put x86/amdzen4 '[{"EventName": "a.b", "EventCode": "0x1a0", "UMask": "0x1f"},
	{"EventName": "l3", "EventCode": "0x4", "Unit": "L3PMC"}, {"MetricName": "m"},
	{"MetricName": "uncore", "MetricExpr": "a.b / L3"},
	{"MetricName": "core", "MetricExpr": "c@a\\,b@", "ScaleUnit": "1e3per_k", "MetricGroup": "A;B"}]'
put arm64 '[{"EventName": "COMMON", "EventCode": "0x4005"},
	{"EventName": "SHARED", "EventCode": "0x40", "BriefDescription": "Text"},
	{"MetricName": "bound", "MetricExpr": "1", "ScaleUnit": "100%"}]'
put arm64/arm/cortex-a53 '[{"ArchStdEvent": "COMMON"}, {"ArchStdEvent": "SHARED"},
	{"EventName": "OWN", "EventCode": "0xC0"}]'
put arm64/arm/neoverse-n1 '[{"ArchStdEvent": "shared"},
	{"ArchStdEvent": "bound", "MetricExpr": "2"}]'

"$import" "$work" "$work/out"
report "a name has a row for each of its codes" rows_are driver/events/amd/imported.def <<-EOF
	AMD_IMPORTED("a.b", 0x1a0, 0x03, ZEN3 | ZEN5 | ZEN6)
	AMD_IMPORTED("a.b", 0x1a0, 0x1f, ZEN4)
EOF
report "a core has the events that it refers to" rows_are driver/events/arm/imported.def <<-EOF
	ARM_IMPORTED("own", 0x00c0, A53)
	ARM_IMPORTED("shared", 0x0040, A53 | N1)
EOF
report "a metric is the core's, or is left out" rows_are tools/lib/imported_metrics.def <<-'EOF'
	AMD_METRIC("core", "c@a\\,b@", 1e3, "per_k", "A;B", ZEN4)
	ARM_METRIC("bound", "2", 100, "%", "", N1)
	ARM_METRIC("bound", "1", 100, "%", "", ANY)
EOF
report "a field that would be lost is refused" refuses "a has Invert" \
	'[{"EventName": "a", "EventCode": "0x1", "Invert": "1"}]'
report "a code that is no number is refused" refuses "bad event" \
	'[{"EventName": "a", "EventCode": "0x1,0x2"}]'
