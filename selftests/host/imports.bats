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

@test "the files of the module have no circle of includes or calls" {
	includes "$TOP/module" >included
	calls "$BUILD/guest/$KERNEL/src/module" "$TOP/module" >called
	assert grep -qx 'main device/device' included
	assert grep -qx 'main device/device' called
	run -0 tsort <(cat included called)
}

# upward FOLDER...: those lines "USER USED" that lead to a folder earlier in the list, or not in it.
upward() {
	gawk -v order="$*" '
		BEGIN { for (i = split(order, folders); i; i--) depth[folders[i]] = i }
		{ split($1, user, "/"); split($2, used, "/") }
		$2 != "whitelist" && (!(user[1] in depth) || depth[used[1]] < depth[user[1]])'
}

@test "the folders of the module import only those below them" {
	local order=(main device batch discovery counting access kernel)
	assert_equal "$(upward "${order[@]}" <<<$'counting/a batch/b\nbatch/b counting/a\nnew/c kernel/d')" \
		$'counting/a batch/b\nnew/c kernel/d'
	includes "$TOP/module" >imports
	calls "$BUILD/guest/$KERNEL/src/module" "$TOP/module" >>imports
	assert_equal "$(upward "${order[@]}" <imports)" ''
}

@test "the library does not import the tool, nor the rest of the tool its reporting" {
	includes "$TOP/userspace" >imports
	assert grep -q '^tool/report/.* tool/' imports
	run -1 grep -E '^(lib|common)/.* tool/|^common/.* lib/|^tool/[^/]+ tool/report/' imports
}
