# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Where things are, and the cache of downloads that checkouts share.

HARNESS=$(realpath "${BASH_SOURCE[0]%/*}")
export TOP=${HARNESS%/selftests/harness}
export BUILD=$TOP/build
export KERNEL=${KERNEL:-6.12}
CACHE=$(realpath -m "${PMCGATE_CACHE:-$HOME/.cache/pmcgate}")

die() {
	echo "${0##*/}: $*" >&2
	exit 1
}

# likeness [--counters] RECORD: the arguments of start_guest for a machine like that record's.
likeness() {
	python3 -B "$TOP/selftests/emulator/likeness" "$@"
}

# cached NAME COMMAND...: prints the cache directory NAME, first filling it by
# running COMMAND there unless an earlier run finished doing so.
cached() {
	local dir=$CACHE/$1
	shift
	if [[ ! -e $dir/.complete ]]; then
		mkdir -p "$CACHE"
		(
			flock 9
			[[ -e $dir/.complete ]] && exit
			echo "Preparing $dir" >&2
			rm -rf "$dir"
			mkdir "$dir"
			cd "$dir" || exit
			trap '[[ -e $dir/.complete ]] || tail -n 40 "$dir.log" >&8' EXIT
			exec 8>&2 >"$dir.log" 2>&1
			set -e
			"$@"
			touch "$dir/.complete"
		) 9>"$dir.lock"
	fi
	[[ -e $dir/.complete ]] && echo "$dir"
}

# from_conda_forge PROGRAM VERSION: prints the path of a program that Debian 12 lacks.
from_conda_forge() {
	local directory
	type -P "$1" && return
	command -v micromamba >/dev/null || die "install $1, or micromamba to get it from conda-forge"
	directory=$(cached "$1-$2" micromamba create --yes --prefix ./env --channel conda-forge "$1=$2") &&
		echo "$directory/env/bin/$1"
}

# use_suites SUITE...: makes apt's commands in this shell see those Debian
# suites, from the system's own mirrors, and no installed package.
use_suites() {
	local suite label mirror
	mkdir -p apt/{lists,archives}/partial
	for suite; do
		label=Debian
		[[ $suite == *-security ]] && label=Debian-Security
		# shellcheck disable=SC2016 # apt expands it
		mirror=$(APT_CONFIG='' apt-get indextargets --format '$(REPO_URI)' "Label: $label" | sed -n 1p)
		[[ $mirror ]] || die "apt knows no $label mirror: run apt-get update"
		echo "deb [arch=amd64] $mirror $suite main"
	done >apt/sources.list
	cat >apt/config <<-END
		Dir::Etc::SourceList "$PWD/apt/sources.list";
		Dir::Etc::SourceParts "/dev/null";
		Dir::State::Lists "$PWD/apt/lists";
		Dir::State::status "/dev/null";
		Dir::Cache "$PWD/apt";
		APT::Install-Recommends "false";
		APT::Sandbox::User "root";
	END
	export APT_CONFIG=$PWD/apt/config
	apt-get --error-on=any update
}

# unpack PACKAGE...: downloads packages and unpacks them here, running none of their scripts.
unpack() {
	local deb
	apt-get download "$@"
	for deb in *.deb; do
		dpkg-deb --fsys-tarfile "$deb" | tar -x --keep-directory-symlink
		rm "$deb"
	done
}

# with_dependencies PACKAGE...: lists the packages and all that apt would install for them.
with_dependencies() {
	{
		printf '%s\n' "$@"
		apt-get --simulate --no-install-recommends install "$@" | awk '$1 == "Inst" { print $2 }'
	} | sort -u
}
