# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
load ../tool/helpers

unpack_layer() {
	local directory
	# The guest's /lib is a link into /usr, which a real directory here would hide.
	for directory in bin lib sbin; do
		mkdir -p usr/$directory
		ln -s usr/$directory $directory
	done
	# shellcheck disable=SC2046 # one word a package
	unpack $(with_dependencies "$@")
}

# layer PACKAGE...: a directory for "boot -l" that adds the packages to a guest,
# so that the host is spared their daemons.
layer() {
	cached "layer-$1" unpack_layer "$@"
}

top_make() {
	make -s -C "$TOP" "$@"
}

# copy_to_guest DIRECTORY: copies its files over the guest's root.
copy_to_guest() {
	tar -cf "$SHARED/files.tar" --owner=0 --group=0 --mode=go+rX -C "$1" .
	root tar -xf files.tar --keep-directory-symlink --no-overwrite-dir -C /
}

# Puts "make install" without the module, which a guest has already, in $INSTALLED.
INSTALLED=$BATS_FILE_TMPDIR/installed
stage_installation() {
	top_make install-userspace install-system DESTDIR="$INSTALLED"
}

# Gives the guest a writable /lib/modules with no module in it, so that depmod has little to read.
empty_module_tree() {
	local cached
	cached=$(realpath "$BUILD/guest/$KERNEL/kernel")
	MODULES=/lib/modules/$(<"$cached/release")
	guest_sh -u root "
		mount -t tmpfs modules /lib/modules
		mkdir -p $MODULES/kernel
		cp $cached$MODULES/modules.builtin* $MODULES
		touch $MODULES/modules.order
		ln -s $(headers) $MODULES/build"
}

headers() {
	if [[ -e $BUILD/guest/$KERNEL/kernel/source ]]; then
		realpath "$BUILD/guest/$KERNEL/kernel/source"
	else
		realpath "$BUILD/guest/$KERNEL"/kernel/usr/src/linux-headers-*-amd64
	fi
}

# Prints "READ WRITE", the bytes of all the rows of pmcgate's CSV on standard input.
total_bytes() {
	awk -F, 'NR > 1 { read += $7; written += $8 } END { printf "%.0f %.0f\n", read, written }'
}

# start_exporter_service DIRECTORY: of its unit. systemd is process 1 of a namespace, and sees no unit but ours.
start_exporter_service() {
	guest_sh -u root "
		mkdir -p /run/units
		ln -s $1/pmcgate-exporter.service /run/units
		printf '[Unit]\\nDefaultDependencies=no\\n' | tee /run/units/sysinit.target >/run/units/basic.target"
	start systemd -u root -e container=test -e SYSTEMD_UNIT_PATH=/run/units -e SYSTEMD_GENERATOR_PATH=/none \
		unshare --pid --fork --mount-proc /lib/systemd/systemd --system --unit=pmcgate-exporter.service
}

# slurm_script prolog|epilog JOB: runs it as slurmd would for a job of dave's. slurmd's umask is the site's choice.
slurm_script() {
	guest_sh -u root -e SLURM_JOB_UID=2004 -e SLURM_JOB_ID="$2" "umask 077; /usr/local/share/pmcgate/slurm/$1"
}

exports() {
	guest grep -qsxF "$1" /run/pmcgate/pmcgate.prom
}

# Spares dpkg the file lists and triggers of all the host's packages, and starts udev.
prepare_for_packages() {
	empty_module_tree
	guest_sh -u root '
		groupdel pmcgate
		mount -t tmpfs boot /boot
		mkdir -p /run/dpkg/info /run/dpkg/updates /run/dpkg/triggers
		cp /var/lib/dpkg/status /run/dpkg
		echo 1 >/run/dpkg/info/format
		mount --bind /run/dpkg /var/lib/dpkg
		/lib/systemd/systemd-udevd --daemon >/dev/null 2>&1'
}
