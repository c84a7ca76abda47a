#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# What cpmu does without a module: its options, manual pages and completion.

prefix=$(dirname "$(command -v cpmu)")/..
cases=0

# expect NAME EXPECTED ACTUAL
expect() {
	if [[ $3 == "$2" ]]; then
		echo "ok $((++cases)) - $1"
	else
		echo "not ok $((++cases)) - $1: got '$3', not '$2'"
	fi
}

# refuses MESSAGE ARGUMENT...
refuses() {
	local output status=0

	output=$(cpmu "${@:2}" 2>&1) || status=$?
	[[ $output != *"$1"* ]] || output=$1
	expect "refuses: $1" "125 $1" "$status $output"
}

# completes LINE WORDS
completes() {
	COMP_LINE=$1 COMP_POINT=${#1} COMPREPLY=()
	read -ra COMP_WORDS <<<"$1"
	[[ $1 != *' ' ]] || COMP_WORDS+=('')
	COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
	_cpmu cpmu 2>/dev/null
	expect "completes: $1" "$2" "$(printf '%s\n' "${COMPREPLY[@]}" | sort -u | xargs)"
}

refuses "unknown command 'stats'" stats
refuses "perf record" record
refuses "unrecognized option '--bogus'" stat --bogus
refuses "-I takes a whole number from 1" stat -I 1.5 true
refuses "not '12x'" stat -p 1,12x
refuses "-C takes a whole number from 3" stat -C 3-1
refuses "-A needs -a or -C" stat -A true
refuses "do not go with -a" stat -a -p 1
refuses "--per-thread needs" stat --per-thread true
refuses "-r needs a command" stat -r 3 -a
refuses "--passes needs a command" stat --passes -a
refuses "cannot be run again" stat --passes -p 1 true
refuses "--passes does not go with -I" stat --passes -I 10 true
refuses "--passes takes one cgroup" stat --passes -G a,b -e cs,cs true
refuses "choose one of -x and --json" stat -x, --json true
refuses "choose one of --all-user and --all-kernel" stat --all-user --all-kernel true
refuses "choose one of -o and --log-fd" stat -o - --log-fd 1 true
refuses "descriptor 9 is not open for writing" stat --log-fd 9 true 9</dev/null
refuses "descriptor 9 is not open for reading" stat --control fd:9 true 9<&-
refuses "README.md is not a FIFO" stat --control fifo:README.md true
refuses "takes fifo:CTL[,ACK] or fd:CTL[,ACK], not 'ctl'" stat --control ctl true
refuses "-D -1 needs --control" stat -D -1 true
refuses "--interval-count needs -I" stat --interval-count 2 true
refuses "--timeout does not go with -I" stat --time 100 --interval 10 true
refuses "--per-socket need -a or -C" stat --per-core true
refuses "do not go with -A" stat -aA --per-socket true
refuses "does not go with -G" stat --for-each-cgroup a -G b true
refuses "does not go with -D or --control" stat --function main -D 5 true
refuses "perf stat has --per-die, but cpmu lacks it: there are -A" stat --per-die true
refuses "lacks perf's way to turn an option off" stat -v --no-verbose true
refuses "perf stat has --td-level, but" stat --td-level=2 true
for letter in b g n S T; do
	refuses "perf stat has -$letter, --" stat -a$letter true
done
refuses "compare needs two commands" compare true
refuses "'-k' is no command" compare -- gzip -k file
refuses "is a quote left open" compare true "echo 'a"
refuses "a variable that is not set" compare true "echo \$CPMU_UNSET"
refuses "such as 2 or 0.5%, not '0,5'" compare --fail-above 0,5 true true
refuses "not 'nan'" compare --tolerance nan true true
refuses "--fail-above needs a second command" compare --fail-above 1 --save - true
refuses "choose one of --json and --markdown" compare --json --markdown true true
refuses "cannot write none/file" compare --save none/file true
refuses "longer than 65536 bytes" stat -e "$(printf '%65537s' cs)" true
refuses "'a\x1bb'" stat -r $'a\eb' true

expect "the version is that of dkms.conf" \
	"cpmu $(sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' dkms.conf)" "$(cpmu --version)"

for page in "$prefix"/share/man/man?/*; do
	expect "${page##*/} has no warnings" '' "$(groff -man -ww -z "$page" 2>&1)"
done
for command in $(cpmu --help | awk '/^  [a-z]/ { print $1 }'); do
	expect "cpmu.1 has every option of $command" '' \
		"$(cpmu "$command" --help | grep -o -- '--[a-z][a-z-]*' | sort -u |
			comm -23 - <(tr -d '\134' <"$prefix/share/man/man1/cpmu.1" |
				grep -o -- '--[a-z][a-z-]*' | sort -u))"
done

# shellcheck source=/dev/null
. /usr/share/bash-completion/bash_completion
# shellcheck source=/dev/null
. "$prefix/share/bash-completion/completions/cpmu"

# The host has no events to list.
cpmu() {
	case $* in
	'list --names metric group') echo ipc ;;
	'list --names'*) printf '%s\n' cycles instructions ;;
	*) command cpmu "$@" ;;
	esac
}

completes 'cpmu d' doctor
completes 'cpmu stat --per' '--per-core --per-socket --per-thread'
completes 'cpmu stat --control fi' fifo:
completes 'cpmu stat --pre shellchec' shellcheck
completes 'cpmu stat -dd -D 5 --for-each-cgroup a --post b --append shellchec' shellcheck
completes 'cpmu stat --pas' --passes
completes 'cpmu stat --passes --strict shellchec' shellcheck
completes 'cpmu stat -e cycles,{ins' 'cycles,{instructions'
completes 'cpmu stat -a -M ' 'all ipc topdown'
completes 'cpmu compare --ma' '--markdown --max-runs --max-time'
completes 'cpmu compare --baseline dkms.c' dkms.conf
completes 'cpmu compare --shell true shellchec' shellcheck
completes 'cpmu list cy' cycles
completes 'cpmu stat -e cycles -a shellchec' shellcheck
completes 'cpmu stat -r 3 -- shellchec' shellcheck
echo "1..$cases"
