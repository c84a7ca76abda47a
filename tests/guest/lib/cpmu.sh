# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Guest tests of the cpmu command. This brings in guest.sh.

# shellcheck source=tests/guest/lib/guest.sh
. guest.sh

# cpmu_stat ARGUMENT...: run "cpmu stat", into the file "json".
cpmu_stat() {
	cpmu stat --json -o json "$@" || fail "failed: cpmu stat $*"
}

# check_json FILTER: jq finds it true of the file "json". The filter may use
# near(EXPECTED; SHARE).
check_json() {
	jq -en 'def near($x; $share): (. - $x | fabs) <= $x * $share;
		input | '"$1" json >/dev/null || fail "not $1 in $(cat json)"
	check true
}

# check_status STATUS COMMAND...: its output goes to the file "output".
check_status() {
	local expected="$1" status=0

	shift
	"$@" >output 2>&1 || status=$?
	[ $status = "$expected" ] ||
		fail "status $status, not $expected, from $*: $(cat output)"
	check true
}

# check_refused PATTERN ARGUMENT...: "cpmu stat" says so, and runs nothing.
check_refused() {
	local pattern="$1"

	shift
	check_status 125 cpmu stat "$@" -- touch ran
	check_grep "$pattern" output
	check test ! -e ran
}

pmu_in_use() {
	local pmu

	for pmu in "$PMU" "${PMU%/*}"/cpu "${PMU%/*}"/armv*; do
		[ ! -e "$pmu" ] || break
	done
	echo "${pmu##*/}"
}

# copies N EVENT
copies() {
	yes "$2" | head -n "$1" | paste -sd ,
}

# leave_counters N: cpmu is to have only so many. Without the module, pinned events
# take the rest.
leave_counters() {
	local free=6

	[ ! -e "$PMU" ] || {
		set_parameter max_counters "$1"
		return
	}
	on_arm || free=$((free - $(cat "$SYSCTL/nmi_watchdog")))
	cpmu stat -a -o /dev/null -e "$(copies $((free - $1)) instructions:D)" &
	at_end "kill $!; while grep -qs ') [^Z] ' /proc/$!/stat; do sleep 0.01; done"
	wait_until is_counting $!
}

# is_counting PID: that cpmu has opened its events, and waits.
is_counting() {
	grep -q sigtimedwait "/proc/$1/wchan"
}
