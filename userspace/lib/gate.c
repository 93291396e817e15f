// SPDX-License-Identifier: MIT
/* Opening the device, and asking it what the node has. */
#include <grp.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "gate.h"
#include "host.h"

/* Spares most lists a second call. */
#define FIRST_CAPACITY 64

#define GROUP_ENTRY_SIZE 16384
/* How a user namespace shows a group that it does not map. */
#define UNMAPPED_GID 65534

static int open_device(int mode)
{
	return pmcgate__above_stdio(open(PMCGATE_DEVICE, mode | O_CLOEXEC));
}

/*
 * A descriptor's CPUs are the opener's affinity. Asking for every CPU gives
 * the cpuset, so a pinned thread opens for its whole job.
 */
static int open_for_cpuset(void)
{
	cpu_set_t before[MAX_CPUS / CPU_SETSIZE], all[MAX_CPUS / CPU_SETSIZE];
	bool widened;
	int fd;

	memset(all, 0xff, sizeof(all));
	widened = !sched_getaffinity(0, sizeof(before), before) &&
		  !sched_setaffinity(0, sizeof(all), all);
	fd = open_device(O_RDWR);
	if (widened)
		sched_setaffinity(0, sizeof(before), before);
	return fd;
}

static int not_permitted(int mode)
{
	const char *use = mode == O_RDWR ? "reading and writing" : "reading";
	struct group entry, *group = NULL;
	struct stat device;

	if (stat(PMCGATE_DEVICE, &device))
		device = (struct stat){ 0 };
	if (device.st_gid == UNMAPPED_GID)
		return fail(-EACCES,
			    "no permission to open %s for %s in this container: be in its group outside, and keep that inside (podman: --group-add keep-groups)",
			    PMCGATE_DEVICE, use);
	if (device.st_gid && device.st_mode & (mode == O_RDWR ? S_IWGRP : S_IRGRP)) {
		char *buffer = malloc(GROUP_ENTRY_SIZE);

		if (buffer)
			getgrgid_r(device.st_gid, &entry, buffer, GROUP_ENTRY_SIZE, &group);
		pmcgate__set_error("no permission to open %s for %s: this process is not in the group %s; root runs 'usermod -aG %s USER', then log in again",
				   PMCGATE_DEVICE, use, group ? group->gr_name : "that owns it",
				   group ? group->gr_name : "GROUP");
		free(buffer);
		return -EACCES;
	}
	return fail(-EACCES,
		    "no permission to open %s for %s: root installs the udev rule, which gives it to the group pmcgate with mode 0660, and runs 'udevadm trigger'",
		    PMCGATE_DEVICE, use);
}

static int open_failed(int err, int mode)
{
	if (err == -EACCES)
		return not_permitted(mode);
	if (err == -ENOENT && !access("/sys/module/pmcgate", F_OK))
		return fail(err, "%s is missing though the module is loaded: give this container the device",
			    PMCGATE_DEVICE);
	if (err == -ENOENT || err == -ENODEV || err == -ENXIO)
		return fail(err, "cannot open %s: the module is not loaded (as root: modprobe pmcgate)",
			    PMCGATE_DEVICE);
	return fail(err, "cannot open %s: %s", PMCGATE_DEVICE, strerror(-err));
}

static int open_gate(struct pmcgate **result, int mode, bool cpuset)
{
	struct pmcgate *gate;
	int fd;

	*result = NULL;
	mode &= ~O_CLOEXEC;
	if (mode != O_RDONLY && mode != O_RDWR)
		return fail(-EINVAL, "the mode of pmcgate_open() must be O_RDONLY or O_RDWR");
	fd = cpuset && mode == O_RDWR ? open_for_cpuset() : open_device(mode);
	if (fd < 0)
		return open_failed(fd, mode);

	gate = calloc(1, sizeof(*gate));
	if (!gate) {
		close(fd);
		return fail_memory();
	}
	gate->fd = fd;
	if (ioctl(fd, PMCGATE_IOC_INFO, &gate->info) || gate->info.abi_version < PMCGATE_ABI_VERSION) {
		pmcgate_close(gate);
		return fail(-EPROTO, "%s does not offer interface version %d: update the module",
			    PMCGATE_DEVICE, PMCGATE_ABI_VERSION);
	}
	*result = gate;
	return 0;
}

int pmcgate_open(struct pmcgate **gate, int mode)
{
	return open_gate(gate, mode, true);
}

/*
 * The mark is the signal of F_SETSIG, which belongs to the open file and which this
 * device never sends. It tells one opening of the device from another.
 */
int pmcgate__private_open(struct pmcgate **gate, int mode, bool cpuset)
{
	static unsigned int opened;
	int err = open_gate(gate, mode, cpuset);
	struct stat status = { 0 };

	if (err)
		return err;
	fstat((*gate)->fd, &status);
	(*gate)->device = status.st_rdev;
	(*gate)->mark = (int)(1 + __atomic_fetch_add(&opened, 1, __ATOMIC_RELAXED) % (NSIG - 1));
	fcntl((*gate)->fd, F_SETSIG, (*gate)->mark);
	return 0;
}

bool pmcgate__private_is_open(const struct pmcgate *gate)
{
	struct stat status;

	return !fstat(gate->fd, &status) && S_ISCHR(status.st_mode) &&
	       status.st_rdev == gate->device && fcntl(gate->fd, F_GETSIG) == gate->mark;
}

void pmcgate_close(struct pmcgate *gate)
{
	if (!gate)
		return;
	if (!gate->mark || pmcgate__private_is_open(gate))
		close(gate->fd);
	for (struct pmcgate *older; gate; gate = older) {
		older = gate->replaced;
		free(gate->sampler);
		free(gate);
	}
}

const struct pmcgate_info *pmcgate_get_info(const struct pmcgate *gate)
{
	return &gate->info;
}

int pmcgate__need_cores(const struct pmcgate *gate)
{
	if (gate->info.flags & PMCGATE_INFO_LOCKDOWN)
		return fail(-EPERM, "the kernel's lockdown=confidentiality forbids core counters");
	if (gate->info.flags & PMCGATE_INFO_CORE_OFF)
		return fail(-ENODEV, "core counters are switched off: the module was loaded with core=0");
	if (!(gate->info.flags & PMCGATE_INFO_WRITABLE))
		return fail(-EACCES, "core counters need %s to be opened for reading and writing",
			    PMCGATE_DEVICE);
	return 0;
}

/* @result points to the caller's array pointer, of whatever type. */
static int list(struct pmcgate *gate, enum pmcgate_list_kind kind, uint32_t layout,
		size_t entry_size, void *result, size_t *count)
{
	struct pmcgate_list request = { .entry_size = entry_size, .kind = kind, .layout = layout };
	int total = FIRST_CAPACITY, err = 0;
	void *entries = NULL;

	while (!err && (uint32_t)total > request.capacity) {
		free(entries);
		entries = calloc(total, entry_size);
		if (!entries) {
			err = fail_memory();
			break;
		}
		request.entries = (uintptr_t)entries;
		request.capacity = total;
		total = ioctl(gate->fd, PMCGATE_IOC_LIST, &request);
		if (total < 0)
			err = pmcgate__call_failed(-errno);
	}
	if (err) {
		free(entries);
		entries = NULL;
	}
	memcpy(result, &entries, sizeof(entries));
	*count = err ? 0 : total;
	return err;
}

int pmcgate_list_units(struct pmcgate *gate, struct pmcgate_unit_info **units, size_t *count)
{
	return list(gate, PMCGATE_LIST_UNITS, 0, sizeof(**units), units, count);
}

int pmcgate_list_registers(struct pmcgate *gate, uint32_t layout,
			   struct pmcgate_register_info **registers, size_t *count)
{
	return list(gate, PMCGATE_LIST_REGISTERS, layout, sizeof(**registers), registers, count);
}

int pmcgate__list_events(struct pmcgate *gate, uint32_t layout, struct pmcgate_event_info **events,
			 size_t *count)
{
	return list(gate, PMCGATE_LIST_EVENTS, layout, sizeof(**events), events, count);
}

int pmcgate_list_channels(struct pmcgate *gate, struct pmcgate_channel_info **channels,
			  size_t *count)
{
	return list(gate, PMCGATE_LIST_CHANNELS, 0, sizeof(**channels), channels, count);
}

int pmcgate_list_holds(struct pmcgate *gate, struct pmcgate_hold_info **holds, size_t *count)
{
	return list(gate, PMCGATE_LIST_HOLDS, 0, sizeof(**holds), holds, count);
}

int pmcgate_list_boxes(struct pmcgate *gate, struct pmcgate_box_info **boxes, size_t *count)
{
	return list(gate, PMCGATE_LIST_BOXES, 0, sizeof(**boxes), boxes, count);
}

int pmcgate_register_find(struct pmcgate *gate, uint32_t layout, const char *name,
			  struct pmcgate_register_info *found)
{
	struct pmcgate_register_info *registers;
	size_t i, count;
	int err = pmcgate_list_registers(gate, layout, &registers, &count);

	if (err)
		return err;
	for (i = 0; i < count && strcasecmp(registers[i].name, name) != 0; i++)
		;
	if (i < count)
		*found = registers[i];
	else
		err = fail(-ENOENT, "no register is named '%s': 'pmcgate list' shows them all", name);
	free(registers);
	return err;
}
