#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# probe.sh probes.c COMPILER...: prints "#define LACKS_X" for each interface that the kernel lacks.
# A failure to compile proves nothing, so one of a probe's two forms must compile.
source=$1
shift

probes=$(sed -n 's/^#.*if.*[ (]HAS_\([A-Z_]*\).*/\1/p' "$source")
[ -n "$probes" ] || exit 1
for probe in $probes; do
	has=$("$@" -Werror=implicit-function-declaration -fsyntax-only "-DHAS_$probe" "$source" 2>&1) && continue
	if ! lacks=$("$@" -Werror=implicit-function-declaration -fsyntax-only "-DLACKS_$probe" "$source" 2>&1); then
		printf '%s\n' "$has" "$lacks" \
			"pmcgate: cannot tell whether this kernel has $probe. Check that its headers are" \
			"complete and that the compiler suits them; if so, report the errors above." >&2
		exit 1
	fi
	echo "#define LACKS_$probe"
done
