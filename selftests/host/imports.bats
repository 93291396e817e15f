#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Imports point one way. A source file and its header count as one.
load ../tool/helpers

# includes DIRECTORY: a line "USER USED" for each of its files' #include "...".
includes() (
	local file header
	cd "$1" || exit
	grep -rHoP --include='*.[ch]' '^#include "\K[^"]+' . | while IFS=: read -r file header; do
		[[ -e ${file%/*}/$header ]] && header=${file%/*}/$header
		header=$(realpath -m --relative-to=. "$header")
		file=${file#./}
		echo "${file%.?} ${header%.?}"
	done
)

# calls DIRECTORY: the same for the symbols of its objects, whichever header declares them.
calls() (
	cd "$1" || exit
	find . -name '*.o' -printf '%P\n' | while read -r object; do
		[[ ! -e $2/${object%.o}.c ]] || nm -gAP "$object"
	done | gawk '
		{ sub(/\.o:$/, "", $1) }
		$3 == "U" { used[$1, $2] }
		$3 != "U" { owner[$2] = $1 }
		END { for (pair in used) { split(pair, part, SUBSEP); if (part[2] in owner) print part[1], owner[part[2]] } }'
)

@test "a circle of imports is found, also through a folder" {
	mkdir -p tree/sub
	echo '#include "sub/b.h"' >tree/a.c
	echo '#include "b.h"' >tree/sub/b.c
	touch tree/a.h tree/sub/b.h
	run -0 tsort <(includes tree)
	echo '#include "../a.h"' >tree/sub/b.h
	run -1 tsort <(includes tree)
	assert_line --partial 'loop'
}

@test "the files of the tool have no circle of includes or calls" {
	includes "$TOP/userspace/tool" >included
	calls "$BUILD/userspace/tool" "$TOP/userspace/tool" >called
	assert grep -qx 'report/report commands' included
	assert grep -qx 'main report/report' called
	run -0 tsort <(cat included called)
}
