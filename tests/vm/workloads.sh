# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Real programs, from Debian's packages: some to measure, and the QEMU of an
# amd64 KVM host. They are archives of their own, on top of userland_archive's, so
# that only the guests that use them unpack them. Source userland.sh first.

WORKLOAD_PACKAGES=(lua5.4 memcached redis-server sqlite3 tcc util-linux)
WORKLOAD_PROGRAMS=(chrt lua5.4 memcached redis-benchmark redis-cli redis-server
	sqlite3 tcc)

# workloads_archive SUITE ARCH
workloads_archive() {
	programs_archive workloads "$1" "$2" "${WORKLOAD_PACKAGES[*]}" \
		"${WORKLOAD_PROGRAMS[*]}"
}

# qemu_archive SUITE
qemu_archive() {
	programs_archive kvm "$1" amd64 qemu-system-x86 qemu-system-x86_64
}

# programs_archive NAME SUITE ARCH 'PACKAGE...' 'PROGRAM...': print its path.
programs_archive() {
	local base dir

	base=$(userland_archive "$2" "$3")
	dir=$CACHE/$1/$2-$3-$({
		echo "${base#"$CACHE"} ${*:4}"
		declare -f programs_fetch
	} | digest)
	cached "$dir" programs_fetch "$@" "$base"
	echo "$dir/root.cpio"
}

programs_fetch() {
	local suite=$2 arch=$3 packages=$4 programs=$5 base=$6 libdir name

	say "fetching $packages of $suite ($arch)"
	libdir=usr/lib/$(triplet "$arch")
	# shellcheck disable=SC2086 # one word for each package
	apt_unpack_root "$suite" "$arch" all $packages

	mkdir -p root/{usr/bin,"$libdir"}
	for name in $programs; do
		copy_with_libraries "usr/bin/$name" "$libdir"
	done
	# The base's libraries stay, since its loader must match its libc.
	cpio -t --quiet <"$base" | while read -r name; do
		[[ ! -f root/$name ]] || rm "root/$name"
	done

	archive root >root.cpio
	rm -rf all root
}
