#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Installing from source.
# bats file_tags=slow
load cluster

@test "a git clone installs, links an outside program through pkg-config, and uninstalls" {
	local root=$BATS_TEST_TMPDIR/root clone=$BATS_TEST_TMPDIR/clone flags
	local settings=(-s -C "$clone" DESTDIR="$root" PREFIX=/opt/site KDIR="$(headers)")
	git clone -q "file://$TOP" "$clone"
	make -j"$(nproc)" "${settings[@]}" install
	assert_equal "$(git -C "$clone" status --porcelain)" ''
	assert_equal "$(ls "$root")" $'lib\nopt'
	grep -x 'ExecStart=/opt/site/bin/pmcgate .*' "$root/opt/site/lib/systemd/system/pmcgate-exporter.service"

	cat >outside.c <<-'END'
		#include <fcntl.h>
		#include <stdio.h>
		#include <stdlib.h>
		#include <pmcgate.h>

		int main(void)
		{
			struct pmcgate_dram before, after;
			struct pmcgate *gate;

			if (pmcgate_open(&gate, O_RDONLY) || pmcgate_dram_read(gate, &before) ||
			    system("modelctl traffic 1.0.2 1000 0") || pmcgate_dram_read(gate, &after))
				return 1;
			printf("%llu\n", (unsigned long long)(after.read_bytes - before.read_bytes));
			return 0;
		}
	END
	read -ra flags < <(PKG_CONFIG_SYSROOT_DIR=$root PKG_CONFIG_PATH=$root/opt/site/lib/pkgconfig \
		pkg-config --cflags --libs pmcgate)
	cc -Wall -Werror -o outside outside.c "${flags[@]}"

	boot -n snb-ep
	empty_module_tree
	copy_to_guest "$root"
	guest_sh -u root 'depmod; modprobe pmcgate; chmod 0644 /dev/pmcgate'
	run guest -e LD_LIBRARY_PATH=/opt/site/lib ./outside
	assert_output 64000

	make "${settings[@]}" uninstall
	assert_equal "$(find "$root" ! -type d -o -name '*pmcgate*' -path "$root/*")" ''
}

# bats test_tags=nodebug
@test "make names the missing kernel headers" {
	run ! top_make module KDIR="$SHARED/none"
	assert_output --partial "No kernel headers in $SHARED/none"
}

# Prints what Tab offers after these words.
completions() {
	bash -c '
		. /usr/share/bash-completion/bash_completion
		. "$TOP/packaging/system/completion.bash"
		COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMP_LINE=$* COMP_POINT=${#COMP_LINE}
		_pmcgate pmcgate
		echo "${COMPREPLY[*]}"' bash "$@"
}

# bats test_tags=nodebug
@test "bash completes commands, each command's own options, and units" {
	assert_equal "$(completions pmcgate re)" 'report read revoke reclaim'
	assert_equal "$(completions pmcgate export --t)" --textfile
	assert_equal "$(completions pmcgate check --t)" ''
	assert_equal "$(completions pmcgate watch --per ch)" channel
}
