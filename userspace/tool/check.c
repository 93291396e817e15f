// SPDX-License-Identifier: MIT
/* What works on this node. A fault is whatever keeps DRAM from being measured whole. */
#include <stdarg.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "commands.h"
#include "inventory.h"
#include "measure.h"

#define SECURE_BOOT_VARIABLE \
	"/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
#define RECLAIM_FIX \
	"let it finish; if it was killed, root runs 'pmcgate reclaim'"

enum verdict { GOOD, NOTE, FAULT };

static bool quiet;
static bool faulty;

static PRINTF_LIKE(4) void say(const char *part, enum verdict verdict, const char *fix,
			       const char *format, ...)
{
	static const char *const words[] = { "ok", "note", "FAULT" };
	va_list args;

	faulty |= verdict == FAULT;
	if (quiet && verdict != FAULT)
		return;
	printf(quiet ? "%s: " : "%-7s %-6s", part, words[verdict]);
	va_start(args, format);
	vprintf(format, args);
	va_end(args);
	if (fix)
		printf(quiet ? "; fix: %s" : "\n        fix:  %s", fix);
	putchar('\n');
}

static bool secure_boot(void)
{
	FILE *file = fopen(SECURE_BOOT_VARIABLE, "re");
	struct {
		uint8_t attributes[4];
		uint8_t enabled;
	} variable = { 0 };
	bool on;

	if (!file)
		return false;
	on = fread(&variable, sizeof(variable), 1, file) == 1 && variable.enabled;
	fclose(file);
	return on;
}

/* What makes the kernel insist on signed modules, or NULL. */
static const char *signature_enforcer(void)
{
	char line[128];

	if (secure_boot())
		return "Secure Boot";
	if (read_line("/sys/kernel/security/lockdown", line, sizeof(line)) &&
	    !strstr(line, "[none]"))
		return "kernel lockdown";
	if (read_line("/sys/module/module/parameters/sig_enforce", line, sizeof(line)) &&
	    streq(line, "Y"))
		return "module.sig_enforce";
	return NULL;
}

static void explain_unloaded(void)
{
	/* modinfo knows where modules live and how they are compressed. */
	/* NOLINTNEXTLINE(cert-env33-c) */
	FILE *modinfo = need(popen("PATH=/usr/sbin:/sbin:/usr/bin:/bin modinfo -F sig_id pmcgate 2>/dev/null", "re"));
	const char *enforcer = signature_enforcer();
	char signature[64];
	bool is_signed = fgets(signature, sizeof(signature), modinfo) && signature[0] != '\n';
	bool built = WEXITSTATUS(pclose(modinfo)) != EXIT_FAILURE;
	struct utsname kernel;

	uname(&kernel);
	if (!built)
		say("module", FAULT,
		    "root installs the kernel's headers and runs 'dkms autoinstall', or 'make install' in the source",
		    "not built for this kernel, %s", kernel.release);
	else if (enforcer && !is_signed)
		say("module", FAULT,
		    "root signs it with a key that is enrolled by 'mokutil --import', then runs 'modprobe pmcgate'",
		    "is unsigned, and %s admits only signed modules", enforcer);
	else if (enforcer)
		say("module", FAULT,
		    "root runs 'modprobe pmcgate'; if the key is rejected, enrols it with 'mokutil --import' and reboots",
		    "not loaded; it is signed, but its key may not be enrolled, which %s requires",
		    enforcer);
	else
		say("module", FAULT, "root runs 'modprobe pmcgate'", "not loaded");
}

/* A container may hide /sys or /proc. If it hides both, only the device is known to be missing. */
static bool module_is_absent(void)
{
	FILE *devices = fopen("/proc/misc", "re");
	bool absent = devices || !access("/sys/module/kernel", F_OK);
	char line[128];

	while (devices && fgets(line, sizeof(line), devices))
		absent &= !strstr(line, " pmcgate\n");
	if (devices)
		fclose(devices);
	return absent && access("/sys/module/pmcgate", F_OK);
}

static void explain_refusal(int err)
{
	if (err == -ENOENT)
		say("device", FAULT,
		    "give the container the device (docker or podman: --device " PMCGATE_DEVICE "; apptainer: --bind " PMCGATE_DEVICE "); outside one, root reloads the module",
		    PMCGATE_DEVICE " does not exist here, as in a container that was not given it");
	else if (err == -EPERM)
		say("device", FAULT, "allow it there (docker or podman: --device " PMCGATE_DEVICE ")",
		    "the device rules of this container or job forbid " PMCGATE_DEVICE);
	else
		say("device", FAULT, NULL, "%s", pmcgate_error());
}

/* How many counters others have enabled, and how many are left. */
static size_t count_outsiders(const struct inventory *inventory, bool cpus, size_t *left)
{
	size_t count, taken = 0;
	struct pmcgate_op *probes = probe_counters(inventory, cpus, &count);

	for (size_t i = 0; i < count; i++)
		taken += outsider_has(&probes[i]);
	free(probes);
	*left = count - taken;
	return taken;
}

static void check_channels(const struct measure *measure, size_t outsiders)
{
	size_t counts[PMCGATE_DISTURBED + 1] = { 0 }, working;

	for (size_t i = 0; i < measure->scope->nr_channels; i++) {
		const char *name = place_name(place_of(&measure->scope->channels[i]));
		enum pmcgate_status status = measure_reading(measure, i).status;

		counts[status]++;
		if (status == PMCGATE_HIDDEN)
			say("DRAM", FAULT,
			    "in the BIOS, expose the uncore performance-monitoring devices (a virtual machine has none); if the socket was offline when the module loaded, bring it online and reload",
			    "%s: the memory controller's counters are hidden", name);
		else if (status == PMCGATE_FAILED)
			say("DRAM", FAULT, "reboot; if it stays, the firmware locks them or the hardware is faulty",
			    "%s: the counters failed: they read all ones or ignore writes", name);
		else if (status == PMCGATE_OFFLINE)
			say("DRAM", FAULT, "bring a CPU of that socket online", "%s: offline",
			    name);
	}

	for (size_t i = 0; i < measure->nr_places; i++)
		if (measure_row(measure, PMCGATE_LAST, measure->places[i]).traffic.status ==
		    PMCGATE_ABSENT)
			say("DRAM", FAULT, "if it has memory, reboot: its counters are stuck",
			    "%s: no channel runs", place_name(measure->places[i]));

	if (outsiders || counts[PMCGATE_DISTURBED])
		say("DRAM", counts[PMCGATE_DISTURBED] ? FAULT : NOTE, RECLAIM_FIX,
		    "another tool, such as pcm-memory or perf, has left %zu counter%s enabled, which blocks %zu channel%s",
		    outsiders, plural(outsiders), counts[PMCGATE_DISTURBED],
		    plural(counts[PMCGATE_DISTURBED]));
	working = counts[PMCGATE_OK] + counts[PMCGATE_ESTIMATE];
	if (working)
		say("DRAM", GOOD, NULL, "%zu of %zu channels are counted, %s", working,
		    measure->scope->nr_channels,
		    measure->split ? "reads and writes apart" : "reads and writes together");
	if (counts[PMCGATE_ABSENT])
		say("DRAM", NOTE, NULL, "%zu channel%s without memory",
		    counts[PMCGATE_ABSENT], plural(counts[PMCGATE_ABSENT]));
}

static void check_dram(const struct inventory *inventory)
{
	const struct pmcgate_info *info = pmcgate_get_info(inventory->gate);
	size_t left, outsiders = count_outsiders(inventory, false, &left);
	struct measure measure;

	if (!(info->flags & PMCGATE_INFO_DRAM_KNOWN)) {
		say("DRAM", FAULT, "try a newer pmcgate, or add a table as adding-a-cpu.md in the manual shows",
		    "no DRAM counters known for family %u model %u (%s)", info->family, info->model,
		    info->vendor);
		return;
	}
	if (measure_open(&measure, &(struct options){ 0 }) || measure_sample(&measure))
		say("DRAM", FAULT, outsiders ? RECLAIM_FIX : NULL, "%s", failure());
	else
		check_channels(&measure, outsiders);
	measure_close(&measure);
}

static void check_core(const struct inventory *inventory)
{
	uint32_t flags = pmcgate_get_info(inventory->gate)->flags;
	size_t nr_cpus = 0, left, outsiders = count_outsiders(inventory, true, &left);

	for (size_t i = 0; i < inventory->nr_units; i++)
		nr_cpus += is_cpu(&inventory->units[i]) && in_reach(&inventory->units[i]);

	if (flags & PMCGATE_INFO_CORE_OFF) {
		say("core", NOTE, "root reloads the module without that", "switched off by core=0");
	} else if (flags & PMCGATE_INFO_LOCKDOWN) {
		say("core", NOTE, "boot with lockdown=integrity",
		    "forbidden by lockdown=confidentiality");
	} else if (!nr_cpus) {
		say("core", NOTE, "in a virtual machine, enable the virtual PMU",
		    "the CPU has no PMU");
	} else if (!(flags & PMCGATE_INFO_WRITABLE)) {
		say("core", NOTE, "ask for write access to " PMCGATE_DEVICE,
		    "not available: this user may only read the device");
	} else {
		/* The watchdog explains one on each CPU. */
		say("core", outsiders > nr_cpus ? NOTE : GOOD,
		    outsiders > nr_cpus ? RECLAIM_FIX : NULL,
		    "%zu counters on %zu CPU%s; the NMI watchdog or another tool has %zu more",
		    left, nr_cpus, plural(nr_cpus), outsiders);
		if (pmcgate_rdpmc_enable(inventory->gate) || !pmcgate_rdpmc_is_direct())
			say("RDPMC", NOTE,
			    "root writes 1 to /sys/bus/event_source/devices/cpu/rdpmc, and checks whether the module's deny= names a counter",
			    "forbidden, so regions read counters by system call");
		else
			say("RDPMC", GOOD, NULL, "regions read counters without a system call");
	}
}

int cmd_check(const struct options *options)
{
	static struct inventory inventory;
	const struct pmcgate_info *info;
	struct pmcgate *gate;
	int err = open_best(&gate);

	quiet = options->quiet;
	if (err && module_is_absent()) {
		explain_unloaded();
		return EXIT_TOOL;
	}
	if (!err || !access("/sys/module/pmcgate", F_OK))
		say("module", GOOD, NULL, "loaded");
	if (err) {
		explain_refusal(err);
		return EXIT_TOOL;
	}

	info = pmcgate_get_info(gate);
	say("device", GOOD, NULL, PMCGATE_DEVICE " is open for %s",
	    info->flags & PMCGATE_INFO_WRITABLE ? "reading and writing" : "reading");
	say("CPU", info->whitelist[0] ? GOOD : NOTE, NULL, "%s (%s family %u model %u)",
	    info->whitelist[0] ? info->whitelist : "unknown", info->vendor, info->family,
	    info->model);
	inventory_load(&inventory, gate);
	check_dram(&inventory);
	if (!quiet)
		check_core(&inventory);
	return faulty ? EXIT_TOOL : EXIT_SUCCESS;
}
