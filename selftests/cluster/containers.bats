#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The manual's recipes for containers, under Debian's Podman and without root.
# bats file_tags=slow,nodebug
load cluster

# An image of the command, a program that orders traffic, and their libraries.
make_image() {
	local programs=("$BUILD"/bin/{pmcgate,modelctl})
	install -D -t image/bin "${programs[@]}"
	ldd "${programs[@]}" | grep -o '\s/[^ ]*' | sort -u | xargs cp --parents -t image
	tar -cf image.tar --mode=a+rX image
	guest tar -xf image.tar -C /home/alice
}

podman() {
	guest -u alice -e XDG_RUNTIME_DIR=/home/alice podman --storage-driver vfs --cgroup-manager cgroupfs \
		--events-backend none run --rm --network none --cgroups disabled "$@"
}

@test "in rootless Podman a member measures, given the device and her groups, and check names what is missing" {
	local image=(--rootfs /home/alice/image) recipe
	read -ra recipe < <(sed -n 's/^podman run \(--device.*\) IMAGE .*/\1/p' "$TOP/docs/admin.md")
	boot -l "$(layer podman crun uidmap)" snb-ep cpus=2 memory=1024
	guest_sh -u root 'echo alice:100000:65536 | tee /etc/subuid >/etc/subgid; chmod u+s /usr/bin/new?idmap'
	make_image

	run -0 podman "${recipe[@]}" "${image[@]}" /bin/pmcgate run --csv -- /bin/modelctl traffic 0.0.1 3000 1000
	assert_equal "$(sed -n '/^time/,$p' <<<"$output" | total_bytes)" '192000 64000'
	run -125 podman --device /dev/pmcgate "${image[@]}" /bin/pmcgate check --quiet
	assert_output --partial keep-groups
	run -125 podman "${image[@]}" /bin/pmcgate check --quiet
	assert_output --partial 'podman: --device /dev/pmcgate'
}
