# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Debian packages of any suite and architecture, fetched without privileges and
# without touching the host's apt state. Source lib.sh first.
#
# SUITE is a release (bookworm) or its backports (trixie-backports). ARCH may be
# "source". A package list is fetched once, and again when a download fails
# because the mirror has moved on.

APT_KEYRING=/usr/share/keyrings/debian-archive-keyring.gpg

# apt_mirror LABEL: the host's mirror of "Debian" or "Debian-Security".
apt_mirror() {
	# shellcheck disable=SC2016 # apt expands it
	apt-get indextargets --format '$(REPO_URI)' "Label: $1" | sed -n 1p
}

# apt_sources SUITE [TYPE]: print a sources.list.
apt_sources() {
	local release=${1%-backports} mirror security
	local prefix="${2:-deb} [signed-by=$APT_KEYRING]"

	mirror=$(apt_mirror Debian)
	security=$(apt_mirror Debian-Security)
	[[ $mirror ]] || die "apt knows no Debian mirror: run 'apt-get update'"

	echo "$prefix $mirror $release main"
	[[ -z $security ]] || echo "$prefix $security $release-security main"
	[[ $1 == "$release" ]] || echo "$prefix $mirror $1 main"
}

apt_create_state() {
	local state=$1 suite=$2 arch=$3 type=deb

	[[ $arch != source ]] || type=deb-src arch=$(dpkg --print-architecture)
	say "fetching the package list of $suite ($3)"
	mkdir -p lists/partial archives/partial empty
	touch status
	apt_sources "$suite" $type >sources.list
	apt_config "$PWD" "$arch" >apt.conf
	quietly apt-get -c apt.conf update --error-on=any
	apt_config "$state" "$arch" >apt.conf
}

apt_config() {
	cat <<-EOF
		Dir::State "$1";
		Dir::State::status "$1/status";
		Dir::Cache "$1";
		Dir::Cache::pkgcache "pkgcache.bin";
		Dir::Etc::SourceList "$1/sources.list";
		Dir::Etc::SourceParts "$1/empty";
		Dir::Etc::Preferences "$1/status";
		Dir::Etc::PreferencesParts "$1/empty";
		APT::Architecture "$2";
		#clear APT::Architectures;
		#clear APT::Default-Release;
		#clear APT::Update;
		APT::Architectures { "$2"; };
		APT::Install-Recommends "false";
		APT::Sandbox::User "$(id -un)";
		Acquire::GzipIndexes "false";
		Acquire::Languages "none";
		Acquire::Retries "3";
	EOF
}

# apt_in SUITE ARCH apt-get|apt-cache ARGUMENT...: run apt on a private state,
# in which nothing is installed. For example:
#	apt_in bookworm source apt-get source qemu
#	apt_in trixie-backports amd64 apt-get download linux-source-7.3
apt_in() {
	local state=$CACHE/apt/$1-$2 apt

	apt=("$3" -c "$state/apt.conf")
	cached "$state" apt_create_state "$state" "$1" "$2"
	if [[ $3 == apt-cache ]]; then
		"${apt[@]}" "${@:4}"
	elif ! locked "$state" "${apt[@]}" "${@:4}"; then
		locked "$state" "${apt[@]}" -qq update
		locked "$state" "${apt[@]}" "${@:4}"
	fi
}

# apt_depends SUITE ARCH PACKAGE: the names that PACKAGE depends on directly.
apt_depends() {
	apt_in "$1" "$2" apt-cache depends --important "$3" |
		sed -n 's/^ *\(Pre\)\?Depends: //p'
}

# apt_unpack SUITE ARCH DIR PACKAGE...: unpack just these packages into DIR.
apt_unpack() (
	local dir deb

	dir=$(realpath -m "$3")
	mkdir -p "$dir/.debs"
	cd "$dir/.debs" || exit
	apt_in "$1" "$2" apt-get -qq download "${@:4}"
	for deb in *.deb; do
		dpkg-deb --fsys-tarfile "$deb" |
			tar -xC "$dir" --keep-directory-symlink --no-same-owner \
				--exclude ./usr/share/doc \
				--exclude ./usr/share/locale \
				--exclude ./usr/share/man
	done
	rm -r "$dir/.debs"
)

# apt_unpack_root SUITE ARCH DIR PACKAGE...: unpack the packages and all that
# they depend on into DIR, with a merged /usr. No maintainer script runs.
apt_unpack_root() {
	local name packages

	for name in bin lib lib64 sbin; do
		mkdir -p "$3/usr/$name"
		ln -sfn "usr/$name" "$3/$name"
	done
	packages=$(apt_in "$1" "$2" apt-get --simulate install "${@:4}" |
		sed -n 's/^Inst \([^ ]*\) (\([^ ]*\) .*/\1=\2/p')
	# shellcheck disable=SC2086 # one word for each package
	apt_unpack "$1" "$2" "$3" $packages
}
