# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Starting, using and stopping a guest. $GUEST is its directory on the host, and
# $SHARED the working directory, at or below the shared directory $SHARED_ROOT.
# shellcheck source=selftests/harness/common.bash
. "${BASH_SOURCE[0]%/*}/common.bash"

# patience SECONDS: a time limit, stretched for the debug kernel's checkers.
patience() {
	[[ $KERNEL == debug ]] && echo $(($1 * 5)) || echo "$1"
}

guest() {
	"$BUILD/harness/client" "$GUEST/socket" -C "$SHARED" -T "$(patience 300)" "$@"
}

root() {
	guest -u root "$@"
}

# Ends every process in the guest.
sweep() {
	"$BUILD/harness/client" "$GUEST/socket"
}

# start_guest [-n] [-p PARAMETER]... [-a KERNEL_ARG]... [-q QEMU_ARG]... [-l LAYER] [MACHINE [LAUNCH_OPTION...]]
# A MACHINE with a dot or a slash in it is the file of a record or a bundle.
start_guest() {
	local files=$BUILD/guest/$KERNEL OPTIND option first=(load-module) qemu=() kernel
	[[ -e $files/initramfs ]] || die "nothing to boot: run 'make guest KERNELS=$KERNEL'"
	kernel=$(realpath "$files/kernel")
	# With norandmaps the emulator reuses its translations, and processes start faster.
	local arguments=(
		console=ttyS0 loglevel=5 oops=panic panic=-1 nmi_watchdog=1 no_timer_check cryptomgr.notests
		norandmaps tsc=reliable tsc_early_khz=2600000 "node=${NODE:-node1}"
		"top=$TOP" "kernel=$kernel" "shared=$SHARED_ROOT"
	)
	# The table of saved stacks is a third of all that kmemleak scans, and only reports use it.
	[[ $KERNEL != debug || ${STACKS-} ]] || arguments+=(stack_depot_disable=on)
	while getopts np:a:q:l: option; do
		case $option in
		n) first=(true) ;;
		p) first+=("$OPTARG") ;;
		a) arguments+=("$OPTARG") ;;
		q) qemu+=("$OPTARG") ;;
		l)
			arguments+=(layer=yes)
			qemu+=(-fsdev "local,id=layer,path=$OPTARG,readonly=on,security_model=none"
				-device 'virtio-9p-pci,fsdev=layer,mount_tag=layer')
			;;
		*) return 1 ;;
		esac
	done
	if [[ ${!OPTIND-} == *[./]* ]]; then
		local lines like
		lines=$(likeness "${!OPTIND}") || return
		mapfile -t like <<<"$lines"
		start_guest "${@:1:OPTIND-1}" "${like[@]}" "${@:OPTIND+1}"
		return
	fi
	shift $((OPTIND - 1))

	mkdir -p "$GUEST"
	echo "${first[*]}" >"$GUEST/first-command"
	: >"$GUEST/console"
	"$BUILD/harness/relay" "$GUEST/socket" $$ "$TOP/selftests/emulator/launch" "${@:-snb-ep}" -- \
		-no-reboot -serial "file:$GUEST/console" \
		-kernel "$kernel/vmlinux" -initrd "$files/initramfs" -append "${arguments[*]}" \
		-fsdev local,id=host,path=/,readonly=on,security_model=none,multidevs=remap \
		-device virtio-9p-pci,fsdev=host,mount_tag=host \
		-fsdev "local,id=shared,path=$SHARED_ROOT,security_model=mapped-xattr,fmode=0644,dmode=0755" \
		-device virtio-9p-pci,fsdev=shared,mount_tag=shared \
		-device virtio-serial-pci,max_ports=2 -chardev socket,id=agent,fd=20 \
		-device virtserialport,chardev=agent,nr=1 "${qemu[@]}" \
		</dev/null >"$GUEST/pid" 2>"$GUEST/emulator.log" && root "${first[@]}" && return
	echo "The guest did not start:" >&2
	cat "$GUEST/emulator.log" "$GUEST/console" >&2
	return 1
}

# Fails, showing the log, if the kernel has complained since the last check.
# The console carries warnings and worse, and survives a crash.
check_kernel_log() {
	local seen=0 log signs=(
		'\] (watchdog: |kernel )?(WARNING|BUG)\b' 'Oops' 'general protection fault' 'Kernel panic' 'UBSAN:'
		'unchecked MSR access' 'NMI received for unknown reason' 'hard LOCKUP' 'detected stall'
		'blocked for more than' 'suspected memory leak'
	)
	[[ -e $GUEST/lines-seen ]] && seen=$(<"$GUEST/lines-seen")
	mapfile -t -s "$seen" log <"$GUEST/console"
	((${#log[@]})) || return 0
	echo $((seen + ${#log[@]})) >"$GUEST/lines-seen"
	grep -qE "${signs[@]/#/-e}" < <(printf '%s\n' "${log[@]}") || return 0
	printf '%s\n' "The guest's kernel complained:" "${log[@]}" >&2
	return 1
}

# Unloads the module, since that too must be clean, and then stops the guest.
stop_guest() {
	local result=0
	[[ -e $GUEST/pid ]] || return 0
	if sweep; then
		root /src/selftests/harness/last-checks || result=1
		kill "$(<"$GUEST/pid")"
	else
		result=1
		cat "$GUEST/emulator.log" >&2
		# A hung guest still has its relay.
		grep -qsaF "$GUEST/socket" "/proc/$(<"$GUEST/pid")/cmdline" && kill "$(<"$GUEST/pid")"
	fi
	check_kernel_log || result=1
	if [[ -e $SHARED/coverage.tar ]]; then
		mv "$SHARED/coverage.tar" "$(mktemp "$BUILD/guest/$KERNEL/coverage-XXXXXX.tar")"
	fi
	rm -r "$GUEST"
	return $result
}

# For scripts outside bats: a scratch directory and a guest that both end with the script.
own_guest() {
	scratch=$(mktemp -d)
	GUEST=$scratch/guest SHARED_ROOT=$scratch/shared SHARED=$scratch/shared
	trap 'rm -rf "$scratch"' EXIT
	mkdir -m 777 "$SHARED"
	start_guest "$@"
}
