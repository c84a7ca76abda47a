# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The guests' user space, from Debian's packages. Source lib.sh and apt.sh
# first.

GUEST_PACKAGES=(bash busybox coreutils dash gzip jq libbpf1 libc-bin libcmocka0
	libjson-c5 libncursesw6 libsmartcols1 libstdc++6 ncurses-base strace
	util-linux)
# Of those, a guest gets these files and the libraries that they need. The
# kernel unpacks every byte on an emulated CPU.
GUEST_PROGRAMS=(bash busybox dash gzip jq perf setpriv sort strace)
GUEST_LIBRARIES=(libbpf.so.1 libcmocka.so.0 libelf.so.1 libjson-c.so.5
	libncursesw.so.6 libsmartcols.so.1 libstdc++.so.6 libZydis.so.4.0)

SYSROOT_PACKAGES=(libbpf-dev libc6-dev libcmocka-dev libelf-dev libiberty-dev
	libjson-c-dev libncurses-dev libpfm4-dev libsmartcols-dev libzydis-dev)

# userland_archive SUITE ARCH: print the path of an initramfs without an init.
userland_archive() {
	local dir

	dir=$CACHE/userland/$1-$2-$({
		declare -p GUEST_{PACKAGES,PROGRAMS,LIBRARIES}
		declare -f userland_fetch
	} | digest)
	cached "$dir" userland_fetch "$@"
	echo "$dir/root.cpio"
}

userland_fetch() {
	local suite=$1 arch=$2 libdir name perf=linux-perf

	say "fetching the user space of $suite ($arch)"
	libdir=usr/lib/$(triplet "$arch")
	[[ $suite != *-backports ]] || perf+=/$suite
	apt_unpack_root "$suite" "$arch" all "${GUEST_PACKAGES[@]}" "$perf"
	# The sysroot's version: later suites have another soname.
	apt_unpack bookworm "$arch" all libzydis4.0

	mkdir -p root/{usr/{bin,share},"$libdir"}
	ln -s usr/bin usr/lib root
	ln -s usr/lib root/lib64
	ln -s usr/bin root/sbin
	ln -s dash root/usr/bin/sh
	for name in "${GUEST_PROGRAMS[@]}"; do
		copy_with_libraries "usr/bin/$name" "$libdir"
	done
	for name in "${GUEST_LIBRARIES[@]}"; do
		copy_with_libraries "$libdir/$name" "$libdir"
	done
	ln -sr "root/$libdir"/ld-linux-* root/usr/lib
	find all/usr/{lib,share} -maxdepth 1 -name terminfo \
		-exec cp -a {} root/usr/share \;
	cp -a all/usr/lib/locale root/usr/lib

	archive root >root.cpio
	rm -rf all root
}

copy_with_libraries() {
	local file=$1 libdir=$2 name

	[[ ! -e root/$file ]] || return 0
	cp -L "all/$file" "root/$file"
	for name in $(readelf -d "root/$file" |
		sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p'); do
		copy_with_libraries "$libdir/$name" "$libdir"
	done
}

# archive DIR: write DIR to stdout as an initramfs.
archive() (
	cd "$1" || exit
	find . -mindepth 1 | cpio -o -H newc -R 0:0 --quiet -C 65536
)

# sysroot ARCH: print a root with the libraries to build guest programs against.
sysroot() {
	local dir

	dir=$CACHE/sysroots/$1-$(digest <<<"${SYSROOT_PACKAGES[*]}")
	cached "$dir" sysroot_fetch "$1" "$dir"
	echo "$dir"
}

sysroot_fetch() {
	local link target

	say "fetching the libraries for $1"
	apt_unpack_root bookworm "$1" . "${SYSROOT_PACKAGES[@]}"
	# One test needs it, and links it statically.
	rm usr/lib/*/libpfm.so
	find . -lname '/*' -printf '%p %l\n' | while read -r link target; do
		ln -sfn "$2$target" "$link"
	done
}
