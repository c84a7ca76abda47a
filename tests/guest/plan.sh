# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Which guests a test asks for, in its "guest:" lines (docs/develop.md).

# declared FILE KEY: print the values of a test's "KEY:" comment lines.
declared() {
	sed -nE "s,^(#|//| \*) $2:( +|\$),,p" "$1"
}

# expand_guest DEFAULT_KERNELS WORD...: print each guest that the words mean,
# in one spelling, so that equal guests can share a boot.
expand_guest() {
	local versions=$1 arches='arm64|amd64' models=- counts=1 icount='' append=''
	local workloads='' el2='' kvm='' module='' word arch kernel model count

	for word in "${@:2}"; do
		case $word in
		arm64* | amd64*) arches=$word ;;
		[0-9]*) versions=$word ;;
		cpu=*) models=${word#*=} ;;
		cpus=*) counts=${word#*=} ;;
		icount) icount=' icount' ;;
		workloads) workloads=' workloads' ;;
		no-module) module=' no-module' ;;
		no-el2) el2=' no-el2' ;;
		kvm | kvm-host) kvm=" $word" ;;
		append=*) append+=" $word" ;;
		*) die "unknown word '$word' in the guest '${*:2}'" ;;
		esac
	done
	if [[ $el2 ]]; then
		[[ $arches == *arm64* ]] || die "only arm64 has the guest '${*:2}'"
		arches=arm64
	fi
	for arch in ${arches//|/ }; do
		for kernel in ${versions//|/ }; do
			for model in ${models//|/ }; do
				for count in ${counts//|/ }; do
					word="$arch $kernel"
					[[ $model == - || $model == "$(default_cpu "$arch")" ]] ||
						word+=" cpu=$model"
					((count == 1)) || word+=" cpus=$count"
					echo "$word$icount$el2$kvm$workloads$append$module"
				done
			done
		done
	done
}

# guests_of FILE fast|all: print the guests that a test runs in.
guests_of() {
	local key=guest series=$DEFAULT_KERNEL words

	[[ $(declared "$1" 'guest(-all)?' | wc -l) != 0 ]] ||
		die "$1 has no 'guest:' line"
	[[ $2 == fast ]] || key='guest(-all)?' series=${KERNELS[*]}
	declared "$1" "$key" | while read -ra words; do
		expand_guest "$series" "${words[@]}"
	done | sort -u
}
