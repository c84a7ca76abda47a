# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# A throwaway Debian system with DKMS, and what both ways of installing must do
# in it. Source lib.sh first.

VERSION=$(sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' "$TOP/dkms.conf")

# The build dependencies are the declared ones, which puts that list to the test.
root_packages() {
	# The kernel's headers depend on pahole; DKMS signs with openssl.
	echo dkms g++ pahole openssl
	sed -n '/^Build-Depends:/,/[^,]$/{s/.*://; s/,//; p}' \
		"$TOP/packaging/debian/control" | grep -v -e debhelper -e dh-sequence
}

root_fetch() {
	say "making a Debian root"
	apt_sources bookworm >sources.list
	quietly mmdebstrap --variant=apt --include="$(root_packages | xargs)" \
		--dpkgopt='path-exclude=/usr/share/locale/*' \
		--dpkgopt=force-unsafe-io bookworm root.tar sources.list
	mkdir root
	tar -xf root.tar -C root --no-same-owner --exclude './dev/*'
	rm root.tar
}

make_root() {
	local base

	base=$CACHE/roots/$(root_packages | digest)
	cached "$base" root_fetch
	mkdir root
	# Installing replaces files under /usr, and never writes into them.
	cp -al "$base/root/usr" root
	tar -cC "$base/root" --exclude ./usr . | tar -xC root
}

# in_root COMMAND: run a shell command as its root user, with no network.
in_root() {
	bwrap --unshare-all --uid 0 --gid 0 --cap-add ALL --die-with-parent \
		--bind "$PWD/root" / --dev /dev --proc /proc \
		--ro-bind "$CACHE/kernels" "$CACHE/kernels" --ro-bind "$PWD" /mnt \
		--clearenv --setenv HOME /root --chdir /root \
		--setenv PATH /usr/local/bin:/usr/sbin:/usr/bin \
		bash -euo pipefail -c "$1"
}

release_of() {
	local dir

	dir=$(kernel_dir "$1" "$HOST_ARCH")
	readlink "$dir/build" | sed 's/.*linux-headers-//'
}

# add_kernel SERIES [RELEASE]: put a kernel's headers in place, and run the hook
# that their package runs.
add_kernel() {
	local dir release

	dir=$(kernel_dir "$1" "$HOST_ARCH")
	release=${2:-$(release_of "$1")}
	mkdir -p "root/usr/lib/modules/$release"
	ln -s "$dir/build" "root/usr/lib/modules/$release/build"
	touch "root/usr/lib/modules/$release"/modules.{order,builtin,builtin.modinfo}
	in_root "/etc/kernel/header_postinst.d/dkms $release"
}

# installed_module SERIES: print the file that modprobe would load.
installed_module() {
	in_root "modinfo -k $(release_of "$1") -n custom_pmu"
}

versions_agree() {
	in_root "dkms status" | grep -x "custom_pmu/$VERSION, $(release_of "$1"), .*: installed"
	same "$(in_root "modinfo -F version $(installed_module "$1")")" "$VERSION"
	same "$(in_root 'cpmu --version')" "cpmu $VERSION"
	same "$(in_root 'pkg-config --modversion libcpmu')" "$VERSION"
}

programs_build_against_it() {
	cat >user.c <<-'END'
		#include <stdio.h>
		#include <cpmu.h>
		#include <custom_pmu.h>
		int main(void) { return printf("%p\n", (void *)cpmu_close) < 0; }
	END
	# shellcheck disable=SC2016 # expanded in the root
	in_root 'for cc in "gcc -xc" "g++ -xc++"; do
		$cc -Wall -Werror /mnt/user.c $(pkg-config --cflags --libs libcpmu)
		./a.out
	done'
}

module_is_signed() {
	in_root "modinfo -F signer $(installed_module 6.12)" | grep DKMS
}

# module_counts SERIES: boot with the files that were installed.
module_counts() {
	expect 0 "$TOP/tests/vm/run" --arch "$HOST_ARCH" --kernel "$1" --icount \
		--no-tools --module "root$(installed_module "$1")" \
		--add "root$(in_root 'command -v cpmu')" -- '
		perf stat -x, -e custom_pmu/instructions/u,instructions:u true
		cpmu stat --json -e instructions:u -- true 2>&1 | jq -r .events[0].status'
	awk -F, 'NR == 1 { ours = $1 } NR == 2 { exit !(ours > 10000 && ours == $1) }' out
	same "$(tail -n 1 out)" exact
}

nothing_is_left() {
	same "$(in_root 'dkms status')" ''
	same "$(find root/{usr,etc,var/lib/dkms} \
		-name '*custom[-_]pmu*' -o -name '*cpmu*')" ''
}
