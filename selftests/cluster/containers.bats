#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The manual's recipes for containers, as an ordinary user, under Debian's Podman and conda-forge's Apptainer.
# bats file_tags=slow,nodebug
load cluster

IMAGE=/home/alice/image
ORDER='/bin/modelctl traffic 0.0.0 3000 1000'

# An image of the command, a program that orders traffic, and their libraries.
make_image() {
	local programs=("$BUILD"/bin/{pmcgate,modelctl})
	install -D -t image/bin "${programs[@]}" /bin/busybox
	ln -sf busybox image/bin/sh
	mkdir -p image/{dev,etc,proc,sys,tmp}
	touch image/etc/{passwd,group}
	ldd "${programs[@]}" | grep -o '\s/[^ ]*' | sort -u | xargs cp --parents -t image
	tar -cf image.tar --mode=a+rX image
	guest tar -xf image.tar -C /home/alice
}

# follow_recipes RUNTIME COUNT IMAGE_WORDS: each of the manual's lines that starts with it measures the order.
follow_recipes() {
	local recipe recipes
	mapfile -t recipes < <(sed -n "/^$1 .* IMAGE /{ s|IMAGE|$3|; s|run -- ./app|run --csv -- $ORDER|; p }" "$TOP/docs/admin.md")
	assert_equal "${#recipes[@]}" "$2"
	for recipe in "${recipes[@]}"; do
		# shellcheck disable=SC2086 # the words of a command
		run -0 $recipe
		assert_equal "$(sed -n '/^time/,$p' <<<"$output" | total_bytes)" '192000 64000'
	done
}

podman() {
	guest -e XDG_RUNTIME_DIR=/home/alice podman --storage-driver vfs --cgroup-manager cgroupfs \
		--events-backend none "$1" --rm --network none --cgroups disabled "${@:2}"
}

apptainer() {
	guest -e HOME=/home/alice -C /home/alice "$APPTAINER" "$@"
}

@test "in rootless Podman a member measures, given the device and her groups, and check names what is missing" {
	local machine
	for machine in zen4 snb-ep; do
		boot -l "$(layer podman crun uidmap)" $machine cpus=2
		guest_sh -u root 'echo alice:100000:65536 | tee /etc/subuid >/etc/subgid; chmod u+s /usr/bin/new?idmap'
		make_image
		follow_recipes podman 1 "--rootfs $IMAGE"
	done
	run -125 podman run --device /dev/pmcgate --rootfs $IMAGE pmcgate check --quiet
	assert_output --partial keep-groups
	run -125 podman run --rootfs $IMAGE pmcgate check --quiet
	assert_output --partial 'podman: --device /dev/pmcgate'
}

@test "in Apptainer a member measures, and check names the device that --contain hides" {
	local machine
	APPTAINER=$(from_conda_forge apptainer 1.4)
	for machine in zen4 snb-ep; do
		boot $machine cpus=2
		# It may lie in root's home.
		root chmod a+x /root
		make_image
		follow_recipes apptainer 2 $IMAGE
	done
	run -125 apptainer exec --contain $IMAGE pmcgate check --quiet
	assert_output --partial 'bind /dev/pmcgate'
}
