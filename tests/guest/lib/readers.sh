# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# The three ways to count that tests and benchmarks compare. This brings in
# figures.sh. A reader is one of:
#
#   stock  perf stat, on the kernel's PMU
#   perf   perf stat, on custom_pmu
#   cpmu   cpmu stat

# shellcheck source=tests/guest/lib/figures.sh
. figures.sh

# Empty for root; become_user sets it.
AS=''

# Named, because perf 7.3 would open a generic event on our PMU as well.
for STOCK_PMU in "${PMU%/*}"/armv8* "${PMU%/*}"/cpu; do
	[ ! -e "$STOCK_PMU" ] || break
done
STOCK_PMU=${STOCK_PMU##*/}

# become_user: from now on, readers run as a user who may watch the kernel.
become_user() {
	AS=as-user
	chmod 777 .
	tweak $SYSCTL/perf_event_paranoid 1
	# shellcheck disable=SC3045 # dash has -r
	ulimit -r 99
}

# tool_of READER: not the script that is "perf" on PATH.
tool_of() {
	[ "$1" = cpmu ] && echo cpmu || echo /usr/bin/perf
}

# pmu_of READER
pmu_of() {
	[ "$1" = stock ] && echo "$STOCK_PMU" || echo custom_pmu
}

# event_copies READER N NAME [MODIFIERS]: a list, of one of our generic names.
event_copies() {
	local event="$3${4:+:$4}" left="$2" list=''

	[ "$1" = cpmu ] || event=$(pmu_of "$1")/$(cat "$PMU/events/$3")/${4:-}
	while [ $((left -= 1)) -ge 0 ]; do
		list=$list,$event
	done
	echo "${list#,}"
}

# distinct_events READER N: instructions first. No two are alike, so that no
# driver can skip a write by luck.
distinct_events() {
	local pmu config n=0 comma=''

	pmu=$(pmu_of "$1")
	while [ $n -lt "$2" ]; do
		case $ARCH in
		arm64) config=$((n ? 0x40 + n : 0x08)) ;;
		amd64) config=$((0xc0 + 2 * (n >> 8) | (n & 0xff) << 8)) ;;
		esac
		printf '%s%s/config=%#x/' "$comma" "$pmu" $config
		n=$((n + 1)) comma=,
	done
}

# default_events READER: what "cpmu stat" counts unasked, so nothing for it.
default_events() {
	local name

	[ "$1" != cpmu ] || return 0
	printf task-clock,context-switches,cpu-migrations,page-faults
	for name in cycles instructions branches branch-misses; do
		[ ! -e "$PMU/events/$name" ] ||
			printf ,%s "$(event_copies "$1" 1 $name)"
	done
}

# events_for READER N|default
events_for() {
	if [ "$2" = default ]; then
		default_events "$1"
	else
		distinct_events "$1" "$2"
	fi
}

# count_with READER EVENTS ARGUMENT...: leaves a line for each event in the file
# "counts": the count, the percentage of the time on a counter, and the two ends
# of the interval if there is one. An event with no count has 0.
count_with() {
	local events="$2" tool

	tool=$(tool_of "$1")
	shift 2
	rm -f stat
	$AS "$tool" stat -x ';' -o stat ${events:+-e "$events"} "$@" ||
		fail "failed: $tool stat -e $events $*"
	awk -F ';' -v tool="$tool" '/^[0-9<;]/ && $3 != "" && $11 != "metric" {
		printf "%.0f %.2f", $1, $5
		print tool == "cpmu" && $6 == "estimated" ? " " $7 " " $8 : ""
	}' stat >counts
	# A driver that did not count would look cheap, and agree with itself. Of
	# hundreds of events, the first may have had no turn.
	awk 'NR == 1 { waited = $2 == 0 } $1 > 0 || waited && $2 > 0 { found = 1 }
		END { exit !found }' counts || fail "nothing was counted: $(head stat)"
}
