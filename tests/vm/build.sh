# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Builds of the module and the tools for guests. They are incremental and leave
# nothing in the checkout. Sourcing this brings in all that it needs.

# shellcheck source=tests/vm/lib.sh
. "${BASH_SOURCE[0]%/*}/lib.sh"
. "$TOP/tests/vm/apt.sh"
. "$TOP/tests/vm/kernel.sh"
. "$TOP/tests/vm/userland.sh"
. "$TOP/tests/vm/workloads.sh"

MODULE_SOURCES=(Kbuild dkms.conf driver include)
# shellcheck disable=SC2034 # passed by name
TOOLS_SOURCES=(dkms.conf include tools driver/events)
# shellcheck disable=SC2034 # passed by name
VMM_SOURCES=(tests/vm/vmm.c)

# An outer make's variables and job slots are not for these builds.
unset MAKEFLAGS MAKELEVEL MFLAGS

# source_files [PATH]...: list the files of the tree that git does not ignore.
# An empty repository sees them all, also in a tree that is no checkout.
source_files() {
	cached "$CACHE/empty.git" git init -q --bare
	git -C "$TOP" --git-dir="$CACHE/empty.git" --work-tree=. \
		-c core.quotePath=false ls-files -o --exclude-standard -- "$@"
}

sources_digest() (
	cd "$TOP" || exit
	source_files "$@" | xargs -d '\n' sha256sum | digest
)

# product NAME SOURCES COMMAND...: print a directory that COMMAND has filled.
# COMMAND runs once for each content of the paths in the array named SOURCES,
# with $OBJECTS for its intermediate files.
product() {
	local -n sources=$2
	local hash dir

	hash=$(sources_digest "${sources[@]}")
	dir=$CACHE/products/$1-$hash-$(declare -f "$3" | digest)
	cached "$dir" product_build "$1" "$hash" "${@:3}"
	touch "$dir.lock"
	echo "$dir"
}

product_build() {
	OBJECTS=$(build_dir "$1")
	# A product's lock has the time of its last use.
	find "$CACHE/products" -maxdepth 1 -name '*.lock' -mtime +7 |
		sed 'p; s/\.lock$//' | xargs -rd '\n' rm -rf
	locked "$OBJECTS" "${@:3}"
	[[ $2 == "$(sources_digest "${sources[@]}")" ]] ||
		die "the sources changed during the build"
}

# module_file KERNEL ARCH [hooks] [sparse]: print the path of the module, built
# for a series or for the kernel in a directory.
module_file() {
	local kernel=$1 arch=$2 tree name dir

	tree=$kernel
	[[ $kernel == */* ]] || tree=$(kernel_dir "$kernel" "$arch")/build
	name=module-$arch-$(stat -c '%n %Y' "$tree/Module.symvers" | digest)
	[[ " ${*:3} " != *' hooks '* ]] || name+=-hooks
	[[ " ${*:3} " != *' sparse '* ]] || name+=-sparse
	dir=$(product "$name" MODULE_SOURCES module_build "$tree" "$@")
	echo "$dir/custom_pmu.ko"
}

module_build() {
	local tree=$1 kernel=$2 arch=$3 file option make

	say "building the module for $kernel ($arch)"
	# Before 6.13, kbuild writes its objects beside the sources.
	find "$OBJECTS" -type l -delete
	source_files "${MODULE_SOURCES[@]}" | while read -r file; do
		mkdir -p "$OBJECTS/$(dirname "$file")"
		ln -s "$TOP/$file" "$OBJECTS/$file"
	done

	make=(make -s -k -j"$(nproc)" -C "$tree" M="$OBJECTS" modules
		ARCH="${arch/amd64/x86}" CROSS_COMPILE="$(triplet "$arch")-"
		W=1 KCFLAGS=-Werror cmd_checkdoc= CONFIG_DEBUG_INFO_BTF_MODULES=
		CONFIG_PAHOLE_VERSION=0 PAHOLE=none)
	for option in "${@:4}"; do
		case $option in
		hooks) make+=(CPMU_TEST_HOOKS=y) ;;
		sparse) make+=(C=1 CF=-Wsparse-error) ;;
		esac
	done
	[[ $kernel == */* ]] || make=(with_toolchain "$kernel" "${make[@]}")
	"${make[@]}" 2>&1 | sed "s|$OBJECTS/||g"
	cp "$OBJECTS/custom_pmu.ko" custom_pmu.debug
	"$(triplet "$arch")-objcopy" --strip-debug custom_pmu.debug custom_pmu.ko
}

# cross_environment ARCH: export the variables that build for a guest.
cross_environment() {
	local root target

	root=$(sysroot "$1")
	target=$(triplet "$1")
	export CC="$target-gcc --sysroot=$root" AR=$target-ar
	export CPPFLAGS="-isystem $root/usr/include/$target -isystem $root/usr/include"
	export LDFLAGS="-L$root/usr/lib/$target -Wl,-rpath-link,$root/usr/lib/$target"
	export PKG_CONFIG_SYSROOT_DIR=$root PKG_CONFIG_PATH=
	export PKG_CONFIG_LIBDIR=$root/usr/lib/$target/pkgconfig:$root/usr/share/pkgconfig
}

# kvm_files KERNEL ARCH: list what a host needs to run a KVM guest. On amd64 it
# also needs qemu_archive, and a kernel in a directory needs KVM built in.
kvm_files() {
	local dir

	if [[ $2 == arm64 ]]; then
		dir=$(product vmm VMM_SOURCES vmm_build)
		echo "$dir/vmm"
		return
	fi
	printf '%s\n' /usr/share/seabios/bios-256k.bin \
		/usr/share/qemu/{kvmvapic,linuxboot_dma,pvh}.bin
	if [[ $1 != */* ]]; then
		dir=$(kvm_modules "$1")
		printf '%s\n' "$dir"/*.ko
	fi
}

vmm_build() {
	local fdt=$CACHE/sysroots/arm64-libfdt

	cached "$fdt" apt_unpack bookworm arm64 . libfdt-dev
	aarch64-linux-gnu-gcc -O2 -Wall -Wextra -Werror -pthread \
		-isystem "$fdt/usr/include" -o vmm "$TOP/tests/vm/vmm.c" \
		"$fdt/usr/lib/aarch64-linux-gnu/libfdt.a"
}

# tools_root ARCH: print a root in which cpmu and libcpmu are installed.
tools_root() {
	product "tools-$1" TOOLS_SOURCES tools_build "$1"
}

tools_build() {
	say "building cpmu ($1)"
	cross_environment "$1"
	make -s -j"$(nproc)" -C "$TOP/tools" O="$OBJECTS" ARCH="$1" CC="$CC" \
		AR="$AR" WERROR=1 DESTDIR="$PWD" PREFIX=/usr install
}
