#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# cpmu stat --function on this machine, for what the guests have no compilers or
# namespaces for. It needs root and BPF. Go and Rust are tried if they are there.
# shellcheck disable=SC2016 # inner shells expand their own

PATH=$PWD/tests/guest/lib:$PATH
SOURCES=$PWD/tests/unit/probed
# shellcheck source=tests/guest/lib/cpmu.sh
. cpmu.sh
# shellcheck source=tests/guest/lib/function.sh
. function.sh

need() {
	command -v "$1" >/dev/null || skip "there is no $1"
	cpmu stat -e page-faults --function libc:exit -o report true 2>refusal && return
	grep -Eq 'needs root|BTF|cannot load BPF programs: it needs' refusal ||
		fail "$(<refusal)"
	skip "$(<refusal)"
}

faults() {
	check cpmu stat --json -o report -e page-faults:u "$@"
}

# check_calls FUNCTION RETURNED UNRETURNED
check_calls() {
	check_eq "calls of $1" "$(field "$1" '"\(.calls) \(.unreturned)"')" "$2 $3"
}

test_software_events_are_there() {
	cpmu list --names software >names
	check_grep page-faults names
}

test_an_exception_leaves_a_function() {
	need g++
	g++ -O2 -o program "$SOURCES/throws.cc"
	faults --function app::parse --function 'app::attempt<int>' ./program
	check_calls app::parse 5 5
	check_calls 'app::attempt<int>' 10 0

	# With no outer return, only the next entry shows that a call was left.
	faults --function app::parse ./program
	check_calls app::parse 5 5
}

# Its stack moves, and others fault on its thread while it sleeps.
test_a_goroutine_counts_only_its_own() {
	need go
	GOCACHE=$PWD/cache go build -o program "$SOURCES/sleeps.go"
	faults --function 'main.(*job).run' --function main.fails ./program
	check_calls run 8 0
	check_range faults "$(field run .count)" 8000 8400
	check_calls fails 0 8
}

test_a_panic_of_rust_leaves_a_function() {
	need rustc
	rustc -O -o program "$SOURCES/panics.rs"
	faults --function panics::parse ./program
	check_calls parse 5 5
}

# The process has a stripped program, and its symbols, where we have other files.
test_paths_are_those_of_the_process() {
	local id

	need g++
	mkdir ours theirs
	echo 'not a program' >ours/program
	g++ -O2 -Wl,--build-id -o whole "$SOURCES/throws.cc"
	strip -o theirs/program whole
	ln -s "$PWD/ours/program" theirs/link
	id=$(readelf -n whole | sed -n 's/.*Build ID: //p')
	mkdir -p "lib/debug/.build-id/${id:0:2}"
	objcopy --only-keep-debug whole "lib/debug/.build-id/${id:0:2}/${id:2}.debug"
	mkfifo go
	unshare -m sh -ec 'mount --bind theirs ours
		mount -t overlay -o lowerdir=lib:/usr/lib none /usr/lib
		exec ours/program go' >ready 2>error &
	local service=$!

	at_end "kill $service 2>/dev/null || :"
	wait_until test -s ready -o -s error
	[[ -s ready ]] || skip "$(<error)"
	faults -p $service --function "$PWD/ours/link:app::parse" \
		--function "$PWD/ours/program:app::attempt<int>" -- \
		sh -c 'echo >go; until grep -q done ready; do sleep 0.01; done'
	check_calls app::parse 5 5
	check_calls 'app::attempt<int>' 10 0
}

run_tests "$@"
