# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Real programs to measure, from Debian's packages. They are an archive of their
# own, so that only the guests that use them unpack them. Source userland.sh
# first.

WORKLOAD_PACKAGES=(lua5.4 memcached redis-server sqlite3 tcc util-linux)
WORKLOAD_PROGRAMS=(chrt lua5.4 memcached redis-benchmark redis-cli redis-server
	sqlite3 tcc)

# workloads_archive SUITE ARCH: print the path of an archive that goes on top of
# userland_archive's.
workloads_archive() {
	local base dir

	base=$(userland_archive "$@")
	dir=$CACHE/workloads/$1-$2-$({
		echo "${base#"$CACHE"}"
		declare -p WORKLOAD_{PACKAGES,PROGRAMS}
		declare -f workloads_fetch
	} | digest)
	cached "$dir" workloads_fetch "$@" "$base"
	echo "$dir/root.cpio"
}

workloads_fetch() {
	local suite=$1 arch=$2 base=$3 libdir name

	say "fetching the workloads of $suite ($arch)"
	libdir=usr/lib/$(triplet "$arch")
	apt_unpack_root "$suite" "$arch" all "${WORKLOAD_PACKAGES[@]}"

	mkdir -p root/{usr/bin,"$libdir"}
	for name in "${WORKLOAD_PROGRAMS[@]}"; do
		copy_with_libraries "usr/bin/$name" "$libdir"
	done
	# The base's libraries stay, since its loader must match its libc.
	cpio -t --quiet <"$base" | while read -r name; do
		[[ ! -f root/$name ]] || rm "root/$name"
	done

	archive root >root.cpio
	rm -rf all root
}
