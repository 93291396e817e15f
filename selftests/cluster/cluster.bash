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
