# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The verdict on each test, and the total. Source vm/lib.sh first.

export CMOCKA_MESSAGE_OUTPUT=TAP
verbose=0

# start_report: make $scratch. Scripts that run each other share one tally, and
# the outermost prints it.
start_report() {
	scratch=$(mktemp -d)
	trap 'end_children $$; rm -rf "$scratch"' EXIT
	: "${CPMU_TALLY:=$scratch/tally}"
	export CPMU_TALLY
	touch "$CPMU_TALLY"
}

# Background jobs ignore Ctrl-C, and would go on booting guests.
end_children() {
	local child

	for child in $(pgrep -P "$1"); do
		kill -STOP "$child" 2>/dev/null || continue
		end_children "$child"
		kill -TERM "$child" || true
		kill -CONT "$child" 2>/dev/null || true
	done
}

# report NAME OUTPUT [PROBLEM]: judge a test by the TAP in the file OUTPUT.
report() {
	local name=$1 output=$2 problem=${3:-} passed failed skipped planned text

	read -r passed failed skipped planned < <(awk '
		/^1\.\.[0-9]+/ { planned += substr($1, 4) }
		/^(not )?ok .*# SKIP/ { skipped++; next }
		/^ok / { passed++ }
		/^not ok / { failed++ }
		END { print passed + 0, failed + 0, skipped + 0, planned + 0 }
	' "$output")

	if ((failed)); then
		problem="$failed of its cases failed${problem:+; $problem}"
	elif ((planned && planned != passed + skipped)); then
		: "${problem:=ran $((passed + skipped)) of $planned cases}"
	elif ((passed == 0)); then
		: "${problem:=no case passed}"
	fi

	if [[ $problem ]]; then
		((failed)) || failed=1
		text="FAIL  $name: $problem"
	else
		text="ok    $name: $passed passed"
		((skipped == 0)) || text+=", $skipped skipped"
	fi
	echo "$passed $failed $skipped $name" >>"$CPMU_TALLY"
	if [[ $problem ]] || ((verbose)); then
		text+=$'\n'$(sed 's/^/      | /' "$output")
	fi
	echo "$text"
}

# report_command NAME COMMAND...: run a command that prints TAP.
report_command() {
	local output status=0 problem='' start=$SECONDS

	output=$(mktemp -p "$scratch")
	# As a job, because "set -e" has no effect inside a condition.
	"${@:2}" >"$output" 2>&1 &
	wait $! || status=$?
	((status == 0)) || problem="exit status $status"
	report "$1 ($((SECONDS - start)) s)" "$output" "$problem"
}

# report_check NAME COMMAND...: run a command that is one case.
report_check() {
	report_command "$1" as_one_case "${@:2}"
}

as_one_case() {
	"$@"
	echo "ok 1"
}

finish_report() {
	[[ $CPMU_TALLY == "$scratch/tally" ]] || return 0
	awk '
		{ passed += $1; failed += $2; skipped += $3 }
		$2 { sub(/^[0-9]+ [0-9]+ [0-9]+ /, ""); print "failed: " $0 }
		END {
			printf "%d passed, %d failed", passed, failed
			print skipped ? ", " skipped " skipped" : ""
			exit failed || !passed
		}' "$CPMU_TALLY"
}

# in_parallel COMMAND...: start COMMAND once a core is free. A job that dies
# counts as a failure. End with "wait".
in_parallel() {
	while (($(jobs -pr | wc -l) >= ${CPMU_JOBS:-$(nproc)})); do
		wait -n || true
	done
	(
		trap '(($? == 0)) || echo "0 1 0 $*" >>"$CPMU_TALLY"' EXIT
		"$@"
	) &
}

# find_tests DIR [NAME]...: print the paths of the named tests, or of all. An
# absolute path stands for itself.
find_tests() {
	local name

	(($# > 1)) || set -- "$1" '*'
	for name in "${@:2}"; do
		if [[ $name == /* && -f $name ]]; then
			echo "$name"
			continue
		fi
		name=${name##*/}
		[[ $name == *_test.* ]] || name="${name%_test}_test.*"
		find "$1" -maxdepth 1 -name "$name" \
			\( -name '*.c' -o -name '*.sh' \) | sort | grep . ||
			die "there is no test $1/$name"
	done
}
