# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# What the scripts that fetch, build and boot have in common: strict mode,
# messages, and a cache that several checkouts can use at once.

set -euo pipefail
shopt -s inherit_errexit

TOP=$(cd "${BASH_SOURCE[0]%/*}/../.." && pwd -P)
CACHE=${CPMU_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/custom_pmu}
[[ $CACHE == /* ]] || CACHE=$PWD/$CACHE

say() {
	echo "${0##*/}: $*" >&2
}

die() {
	say "$@"
	exit 1
}

# digest: a short hash of stdin, to name a cache entry after its inputs.
digest() {
	sha256sum | cut -c1-12
}

# build_dir NAME: print a directory for incremental builds of this checkout.
build_dir() {
	local dir

	dir=$CACHE/build/$(digest <<<"$TOP")/$1
	mkdir -p "$dir"
	echo "$dir"
}

# locked PATH COMMAND...: run COMMAND in a subshell, holding PATH's lock.
locked() (
	mkdir -p "${1%/*}"
	exec 9>"$1.lock"
	flock 9
	"${@:2}"
)

# cached DIR COMMAND...: unless DIR exists, run COMMAND in an empty directory,
# which becomes DIR if it succeeds. COMMAND's output goes to stderr.
cached() {
	[[ -d $1 ]] || locked "$1" fill_cache_entry "$@" >&2
}

fill_cache_entry() {
	[[ ! -d $1 ]] || return 0
	rm -rf "$1.part"
	mkdir "$1.part"
	cd "$1.part"
	"${@:2}"
	mv "$1.part" "$1"
}

# quietly COMMAND...: show COMMAND's output only if it fails. As in any
# condition, "set -e" has no effect inside a function that is run this way.
quietly() {
	local output

	output=$("$@" 2>&1) && return
	echo "$output" >&2
	return 1
}

# triplet ARCH: the GNU name of a Debian architecture.
triplet() {
	case $1 in
	amd64) echo x86_64-linux-gnu ;;
	arm64) echo aarch64-linux-gnu ;;
	*) die "unknown architecture '$1': choose arm64 or amd64" ;;
	esac
}

default_cpu() {
	[[ $1 == amd64 ]] && echo EPYC || echo neoverse-n1
}

# kernel_trouble: copy the lines of a kernel log that fail a run, or fail.
kernel_trouble() {
	grep -aE -e '\] WARNING:|BUG:|kernel BUG|Oops|Kernel panic|UBSAN:' \
		-e 'Call [Tt]race:|NMI received for unknown|hard LOCKUP' \
		-e 'detected stall|blocked for more than|nobody cared' \
		-e 'suspected memory leak'
}
