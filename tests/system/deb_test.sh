#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The life of the Debian packages. Each case starts where the last one ended.

# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/system/root.sh
. "$TOP/tests/system/root.sh"

PACKAGES='cpmu custom-pmu-dkms libcpmu-dev libcpmu1'

packages_build() {
	"$TOP/packaging/build-deb" debs
	same "$(cd debs && printf '%s\n' *_"$VERSION"_*.deb | cut -d_ -f1 |
		grep -v dbgsym | LC_ALL=C sort | xargs)" "$PACKAGES"
}

lintian_is_content() {
	lintian --allow-root --fail-on error,warning debs/*.deb
}

installing_builds_the_module() {
	make_root
	add_kernel 6.1
	rm debs/*dbgsym*
	in_root 'dpkg -i /mnt/debs/*.deb'
	versions_agree 6.1
}

new_kernel_gets_the_module() {
	add_kernel 6.12
	versions_agree 6.12
}

installed_files_count() {
	module_counts 6.12
}

old_kernel_is_skipped() {
	add_kernel 6.1 5.10.0-1-old
	same "$(find root/usr/lib/modules/5.10.0-1-old -name '*.ko')" ''
	expect 77 in_root "dkms build custom_pmu/$VERSION -k 5.10.0-1-old"
}

other_architecture_is_skipped() {
	local kernel

	kernel="-k $(release_of 6.1) -a riscv64"
	in_root "dkms autoinstall $kernel"
	expect 77 in_root "dkms build custom_pmu/$VERSION $kernel"
}

purging_removes_everything() {
	in_root "dpkg --purge $PACKAGES"
	nothing_is_left
}

run_cases packages_build lintian_is_content installing_builds_the_module \
	programs_build_against_it new_kernel_gets_the_module \
	module_is_signed installed_files_count old_kernel_is_skipped \
	other_architecture_is_skipped purging_removes_everything
