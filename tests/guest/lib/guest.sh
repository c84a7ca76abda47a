# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Guest tests in shell. A test sources this file, defines functions named
# test_NAME, and ends with: run_tests "$@"
#
# Each case runs under "set -e" in a subshell, in an empty directory. As in
# check.h, a case that checks nothing fails, and so does a file of only skips.

PMU=/sys/bus/event_source/devices/custom_pmu
PARAMETERS=/sys/module/custom_pmu/parameters
# shellcheck disable=SC2034 # for the tests
SYSCTL=/proc/sys/kernel

note() {
	printf '%s\n' "$*" | sed 's/^/# /' >&3
}

# fail MESSAGE: works from a command substitution or a pipeline too.
fail() {
	note "$*"
	: >"$CASE/failed"
	exit 1
}

skip() {
	echo "$*" >"$CASE/skipped"
	exit 0
}

# check COMMAND...: it succeeds.
check() {
	"$@" || fail "failed: $*"
	: >"$CASE/checked"
}

# check_fails COMMAND...: it does not. Its output goes to the file "output".
check_fails() {
	! "$@" >output 2>&1 || fail "succeeded: $*"
	: >"$CASE/checked"
}

# check_eq WHAT VALUE EXPECTED: as text.
check_eq() {
	[ "$2" = "$3" ] || fail "$1 is '$2', not '$3'"
	: >"$CASE/checked"
}

# check_range WHAT VALUE LOW HIGH: integers, inclusive.
check_range() {
	{ [ "$2" -ge "$3" ] && [ "$2" -le "$4" ]; } 2>/dev/null ||
		fail "$1 is '$2', not from $3 to $4"
	: >"$CASE/checked"
}

# check_near WHAT VALUE EXPECTED MARGIN
check_near() {
	check_range "$1" "$2" $(($3 - $4)) $(($3 + $4))
}

# check_grep PATTERN FILE: a line matches the extended regular expression.
check_grep() {
	grep -Eq -- "$1" "$2" || fail "no '$1' in $2: $(cat "$2")"
	: >"$CASE/checked"
}

# wait_until COMMAND...: poll for what the kernel does in the background.
wait_until() {
	local tries=1000

	until "$@"; do
		[ $((tries -= 1)) -gt 0 ] || fail "never succeeded: $*"
		sleep 0.02
	done
}

# at_end 'COMMAND': run it when the case ends, however it ends; latest first.
at_end() {
	echo "$1" >>"$CASE/undo"
}

# tweak FILE VALUE: write a setting, until the case ends.
tweak() {
	at_end "echo '$(cat "$1")' >'$1'"
	echo "$2" >"$1"
}

no_leases() {
	[ -e $PMU ] || return 0
	# With builtins: starting a program is dear under emulation.
	local held

	while read -r _ held _; do
		[ "$held" = 0 ] || return 1
	done <$PMU/leases
}

# The tools' tests also run in "no-module" guests.
need_module() {
	[ -e $PMU ] || skip "needs the module"
}

# set_parameter NAME VALUE: a tweak that applies at once.
set_parameter() {
	need_module
	wait_until no_leases
	tweak "$PARAMETERS/$1" "$2"
}

on_arm() {
	[ "$(uname -m)" = aarch64 ]
}

need_cpus() {
	[ "$(nproc)" -ge "$1" ] || skip "needs $1 CPUs"
}

# perf_stat ARGUMENT...: run "perf stat", into the file "stat".
perf_stat() {
	perf stat -x ';' -o stat "$@" || fail "failed: perf stat $*"
}

# stat_field ROW COLUMN: of the last perf_stat. Both start at 1; the last column
# is also 0, and the one before it -1.
stat_field() {
	awk -F ';' -v row="$1" -v column="$2" \
		'/^[^#]/ && ++seen == row { print $(column > 0 ? column : NF + column) }' stat
}

# stat_count ROW: scaled; or "<not counted>", or "<not supported>".
stat_count() {
	stat_field "$1" 1
}

# stat_percent ROW: the share of the time on a counter, such as "100.00".
stat_percent() {
	stat_field "$1" -2
}

# run_case NUMBER NAME
run_case() {
	CASE=/tmp/case-$$-$1
	mkdir -p "$CASE/work"
	# Not in a condition, where "set -e" would have no effect.
	(
		set -e
		cd "$CASE/work"
		"test_$2"
	)
	local status=$?

	[ $status = 0 ] || [ -e "$CASE/failed" ] ||
		(fail "a command failed with status $status")
	[ ! -e "$CASE/undo" ] || (eval "$(tac "$CASE/undo")") ||
		(fail "could not clean up")
	(wait_until no_leases)
	[ -e "$CASE/checked" ] || [ -e "$CASE/skipped" ] ||
		[ -e "$CASE/failed" ] || (fail "nothing was checked")

	if [ -e "$CASE/failed" ]; then
		echo "not ok $1 - $2"
		failures=$((failures + 1))
	elif [ -e "$CASE/skipped" ]; then
		echo "ok $1 - $2 # SKIP $(cat "$CASE/skipped")"
	else
		echo "ok $1 - $2"
		passes=$((passes + 1))
	fi
	rm -rf "$CASE"
}

# run_tests [NAME...]: run these cases, or all that the test's file defines.
run_tests() {
	local name number=0 passes=0 failures=0

	exec 3>&1
	# shellcheck disable=SC2046 # one word for each case
	[ $# -gt 0 ] || set -- $(sed -n 's/^test_\([a-z0-9_]*\)().*/\1/p' "$0")
	echo "1..$#"
	for name; do
		run_case $((number += 1)) "$name"
	done
	[ $((passes + failures)) -gt 0 ] || note "every case was skipped"
	[ $passes -gt 0 ] && [ $failures = 0 ]
}
