# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Debian's kernels, and the compilers that go with them. Source lib.sh and
# apt.sh first. A series with "-rt" after it is that kernel's PREEMPT_RT flavour.

# shellcheck disable=SC2034 # for those who source this
KERNELS=(6.1 6.12 7.3) DEFAULT_KERNEL=6.12
HOST_ARCH=$(dpkg --print-architecture)

# kernel_suite SERIES: the suite that has this kernel.
kernel_suite() {
	case ${1%-rt} in
	6.1 | 6.12) echo bookworm ;;
	7.3) echo trixie-backports ;;
	*) die "unknown kernel '$1': choose one of ${KERNELS[*]}, or SERIES-rt" ;;
	esac
}

# kernel_release SERIES ARCH: "uname -r" of the newest signed kernel of SERIES.
kernel_release() {
	local series=${1%-rt} suite flavour

	suite=$(kernel_suite "$1")
	flavour=${1#"$series"}-$2
	apt_in "$suite" "$2" apt-cache pkgnames "linux-image-$series." |
		sed -nE "s/^linux-image-([0-9.]+(-[0-9]+|\+deb[0-9]+)$flavour)\$/\1/p" |
		sort -V | tail -n 1 | grep . || die "$suite has no Linux $1"
}

# kernel_dir SERIES ARCH: print a directory that holds
#	image	the kernel, uncompressed
#	build	its tree for building modules on this host
kernel_dir() {
	local dir=$CACHE/kernels/$1-$2

	cached "$dir" kernel_fetch "$1" "$2" "$dir"
	echo "$dir"
}

kernel_fetch() {
	local arch=$2 dir=$3 suite release needs

	suite=$(kernel_suite "$1")
	release=$(kernel_release "$1" "$arch")
	say "fetching Linux $release"

	needs=$(apt_depends "$suite" "$arch" "linux-headers-$release")
	apt_unpack "$suite" "$arch" . "linux-headers-$release" \
		"$(grep -E -e '-common(-rt)?$' <<<"$needs")"
	apt_unpack "$suite" "$HOST_ARCH" . "$(grep ^linux-kbuild- <<<"$needs")"
	ln -s "usr/src/linux-headers-$release" build
	sed -i "s|/usr/src/|$dir&|" build/Makefile

	# Newer kernels have the image in a package of its own.
	needs=$(apt_depends "$suite" "$arch" "linux-image-$release")
	apt_unpack "$suite" "$arch" binary \
		"$(grep ^linux-binary- <<<"$needs" || echo "linux-image-$release")"
	kernel_decompress "$arch" "$(find binary -name 'vmlinuz*' -type f)" >image
	rm -rf binary lib
}

# kvm_modules SERIES: print a directory with the modules of KVM on AMD, named in
# the order in which they load.
kvm_modules() {
	local dir release

	dir=$(kernel_dir "$1" amd64)
	release=$(readlink "$dir/build")
	cached "$dir/kvm" kvm_modules_fetch "$1" "${release#*linux-headers-}"
	echo "$dir/kvm"
}

kvm_modules_fetch() {
	local suite needs name file number=0

	say "fetching the KVM modules of Linux $2"
	suite=$(kernel_suite "$1")
	needs=$(apt_depends "$suite" amd64 "linux-image-$2")
	apt_unpack "$suite" amd64 all \
		"$(grep ^linux-modules- <<<"$needs" || echo "linux-image-$2")"
	for name in irqbypass rng-core ccp kvm kvm-amd; do
		file=$(find all -name "$name.ko*")
		number=$((number + 1))
		[[ -z $file ]] || xz -dcf "$file" >"$number-$name.ko"
	done
	rm -rf all
}

# An emulated CPU would spend seconds on a bzImage. QEMU can boot the ELF file
# inside it, whose place is given by Documentation/arch/x86/boot.rst.
kernel_decompress() {
	local sectors offset length

	if [[ $1 == arm64 ]]; then
		cat "$2"
		return
	fi
	sectors=$(od -An -tu1 -j $((0x1f1)) -N1 "$2")
	read -r offset length < <(od -An -tu4 -j $((0x248)) -N8 "$2")
	dd if="$2" bs=1M status=none iflag=skip_bytes,count_bytes \
		skip=$(((sectors + 1) * 512 + offset)) count=$((length - 4)) |
		zstd -dc
}

# with_toolchain SERIES COMMAND...: run COMMAND where the compiler of that
# kernel is installed. It sees the cache and the checkout at their usual paths.
with_toolchain() {
	local release root

	release=$(kernel_suite "$1")
	release=${release%-backports}
	if [[ $release == bookworm ]]; then
		"${@:2}"
		return
	fi
	root=$CACHE/toolchains/$release-$(declare -f toolchain_fetch | digest)
	cached "$root" toolchain_fetch "$release"
	bwrap --ro-bind "$root/usr" /usr --symlink usr/bin /bin \
		--symlink usr/lib /lib --symlink usr/lib64 /lib64 \
		--dev /dev --proc /proc --tmpfs /tmp \
		--ro-bind "$TOP" "$TOP" --bind "$CACHE" "$CACHE" \
		--setenv PATH /usr/bin --setenv LC_ALL C --unsetenv TMPDIR \
		--die-with-parent "${@:2}"
}

# The compiler for the host's own architecture runs the plain "as" of binutils.
toolchain_fetch() {
	say "fetching the compilers of $1"
	apt_unpack_root "$1" "$HOST_ARCH" . bash binutils coreutils dash \
		diffutils findutils gcc-14-aarch64-linux-gnu \
		gcc-14-x86-64-linux-gnu grep libelf1t64 make mawk sed
	ln -s mawk usr/bin/awk
}
