# SPDX-License-Identifier: GPL-2.0
# The runner starts each NAME.bats here once for every file in $REAL_MACHINES/NAME, as $RECORD.
# shellcheck source=selftests/tool/helpers.bash
. "${BASH_SOURCE[0]%/*}/../tool/helpers.bash"
# shellcheck source=selftests/tool/machines.bash
. "${BASH_SOURCE[0]%/*}/../tool/machines.bash"

# record_key KEY: what the likeness of the record makes of a machine file's key.
record_key() {
	likeness "$RECORD" | sed -n "s/^$1=//p"
}
