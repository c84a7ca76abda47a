#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# "make install" from a clone. Each case starts where the last one ended.

# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/system/root.sh
. "$TOP/tests/system/root.sh"

# The clone has the tree as it is now, committed or not.
clone_builds() {
	local git=(git --git-dir="$work/origin.git" -C "$TOP" --work-tree=.)

	git init -q --bare origin.git
	"${git[@]}" add -A
	"${git[@]}" -c user.name=test -c user.email=test commit -qm Snapshot
	make_root
	git clone -q "file://$work/origin.git" root/root/clone
	in_root 'make -s -C clone -j2 tools'
}

destdir_and_prefix_are_honoured() {
	local where='DESTDIR="/tmp/a stage" PREFIX=/opt/pmu' stage='root/tmp/a stage'

	in_root "make -s -C clone install $where"
	ls "$stage"/opt/pmu/{bin/cpmu,include/{cpmu,custom_pmu}.h,lib/libcpmu.{a,so}} \
		"$stage/usr/src/custom_pmu-$VERSION"/{Kbuild,dkms.conf}
	nothing_is_left
	in_root "make -s -C clone uninstall $where"
	same "$(find "$stage" ! -type d)" ''
}

missing_headers_are_named() {
	expect 2 in_root 'make -s -C clone install'
	grep -q 'has its headers installed' err
}

installing_builds_the_module() {
	in_root 'dkms remove --all custom_pmu/'"$VERSION"
	add_kernel 6.1 5.10.0-1-old
	add_kernel 6.12
	# An earlier version, which must make way.
	in_root "cp -r /usr/src/custom_pmu-{$VERSION,0.0.1}
		sed -i 's/\"$VERSION\"/\"0.0.1\"/' /usr/src/custom_pmu-0.0.1/dkms.conf
		dkms add custom_pmu/0.0.1
		make -s -C clone install"
	versions_agree 6.12
	same "$(in_root 'dkms status' | wc -l)" 1
	same "$(git -C root/root/clone status --porcelain)" ''
}

new_kernel_gets_the_module() {
	add_kernel 6.1
	versions_agree 6.1
}

installed_files_count() {
	module_counts 6.1
}

uninstalling_removes_everything() {
	in_root 'make -s -C clone uninstall'
	nothing_is_left
}

run_cases clone_builds destdir_and_prefix_are_honoured \
	missing_headers_are_named installing_builds_the_module \
	programs_build_against_it new_kernel_gets_the_module \
	installed_files_count uninstalling_removes_everything
