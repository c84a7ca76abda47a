#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# libcpmu as installed: its symbols, the examples in the docs, and locales.
# shellcheck disable=SC2016 # the guest expands its commands

# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

installed=$(tools_root arm64)

# example FILE [LANGUAGE]: print its first block of C, or of that language.
example() {
	awk -v fence="\`\`\`${2:-c}" '$0 == fence { on = 1; next } on && /^```/ { exit } on' "$TOP/$1"
}

# build OUTPUT COMPILER LANGUAGE [-static]: compile stdin as a user would.
build() {
	# shellcheck disable=SC2046 # one word for each option
	"aarch64-linux-gnu-$2" -O2 -Wall -Werror -o "root/usr/bin/$1" -x "$3" - \
		"${@:4}" $(PKG_CONFIG_SYSROOT_DIR=$installed \
			PKG_CONFIG_LIBDIR=$installed/usr/lib/pkgconfig \
			pkg-config --cflags --libs "${@:4}" libcpmu)
}

exports_are_the_header() {
	nm -D --defined-only "$installed/usr/lib/libcpmu.so" |
		sed -n 's/.* T \(.*\)@@LIBCPMU_1.*/\1/p' | sort >exported
	cpp -P "$installed/usr/include/cpmu.h" | grep -oP '\bcpmu_\w+(?=\()' |
		sort | diff - exported
	grep -qx cpmu_open exported
}

# Only signals, forks and the ends of threads need state outside a handle.
library_has_no_state_and_prints_nothing() {
	objdump -t "$(tools_root "$HOST_ARCH")/usr/lib/libcpmu.a" >symbols
	grep -q ' O \.data\.rel\.ro' symbols
	same "$(awk '/file format/ { file = $1 }
		/ \.t?(bss|data)/ && !/\.rel\.ro| d  / { print file }' symbols | sort -u | xargs)" \
		'fault_guard.o: measure.o: registry.o: threads.o: turn.o:'
	expect 1 grep -E 'UND.* (stdout|stderr|puts|printf|perror)$' symbols
}

examples_compile() {
	mkdir -p root/usr/bin
	example README.md | build as-c gcc c
	example README.md | build as-c++ g++ c++
	example README.md | build static gcc c -static
	example docs/library.md | build region gcc c
	example docs/regions.md | build solver gcc c
	example docs/regions.md c++ | build sorter g++ c++
}

# Turkish has decimal commas, and a lower case of I that is not i.
examples_run_in_a_guest() {
	mkdir -p root/usr/lib/locale
	localedef -i tr_TR -f ISO-8859-9 root/usr/lib/locale/tr_TR
	example README.md | sed -e '1i #include <locale.h>' \
		-e 's/instructions/INSTRUCTIONS/' \
		-e 's/struct cpmu_error error;/& setlocale(LC_ALL, "");/' |
		build localised gcc c
	expect 0 "$TOP/tests/vm/run" --icount --overlay root -- '
		as-c && as-c++ && static && region >region.out
		export LC_ALL=tr_TR
		localised
		bash -c "printf \"%.1f\n\" 1"
		many=$(yes INSTRUCTIONS | head -n 7)
		cpmu stat -e "$many" -M IPC -x ";" -o csv gzip -k /usr/bin/dash
		cpmu stat -e "$many" -M IPC --json -o json gzip -kf /usr/bin/dash
		cat region.out csv json'
	same "$(head -n 3 out | uniq -c | xargs)" \
		"3 $(grep -x 'instructions:u: .*' "$TOP/README.md")"
	same "$(sed -n 4,5p out | xargs)" 'INSTRUCTIONS:u: 100 (exact) 1,0'
	grep -Eq '^instructions:u +[0-9]{7,} exact$' out
	grep -Eq ';ipc;;;estimated;0\.[0-9]+;' out
	tail -n 1 out | jq -e '.metrics[0].ci95 | .[0] < 1 and .[0] > 0.5'
}

named_regions_run_in_a_guest() {
	expect 0 "$TOP/tests/vm/run" --icount --overlay root -- '
		solver && sorter && cpmu stat --regions -e instructions:u solver'
	cat out
	grep -qx 'sort: 2 calls in 2 threads' out
	grep -Eq '^ +[0-9.]+ +[0-9.]+  ipc:u +exact$' out
	grep -Eq '^  step +100 +calls' out
	grep -Eq '^  step +[0-9],[0-9]{3},[0-9]{3} +instructions:u .* exact$' out
}

run_cases exports_are_the_header library_has_no_state_and_prints_nothing \
	examples_compile examples_run_in_a_guest named_regions_run_in_a_guest
