# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Cases for the tests in this directory. A case is a function, which fails at
# the first command that does.

# shellcheck source=tests/vm/build.sh
. "${BASH_SOURCE[0]%/*}/../vm/build.sh"

# In the cache, so that it can hold hard links to the cache's files.
mkdir -p "$CACHE"
work=$(mktemp -dp "$CACHE" test.XXXXXX)
trap 'rm -rf "$work"' EXIT
cd "$work" || exit
unset CPMU_TALLY

# run_cases FUNCTION...: print TAP. The output of a case shows if it fails.
run_cases() {
	local name number=0

	echo "1..$#"
	for name; do
		(
			set -E
			trap 'echo "${BASH_SOURCE[0]##*/}:$LINENO: $BASH_COMMAND" >&2' ERR
			"$name"
		) >"$work/case.log" 2>&1 &
		if wait $!; then
			echo "ok $((++number)) - $name"
		else
			echo "not ok $((++number)) - $name"
			tail -n 60 "$work/case.log" | sed 's/^/# /'
		fi
	done
}

# expect STATUS COMMAND...: run it, with its output in the files out and err.
expect() {
	local status=0

	"${@:2}" >out 2>err || status=$?
	cat out err
	((status == $1)) || die "exit status $status, not $1, from: ${*:2}"
}

same() {
	[[ $1 == "$2" ]] || die "got '$1', not '$2'"
}
