// SPDX-License-Identifier: MIT
/* Whether the module is loaded and up to date, and why the device does not open. */
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../commands.h"
#include "check.h"

#define SECURE_BOOT_VARIABLE \
	"/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
/* modinfo knows where modules live and how they are compressed. */
#define MODINFO(field) "PATH=/usr/sbin:/sbin:/usr/bin:/bin modinfo -F " field " pmcgate 2>/dev/null"
#define FIELD_SIZE	64
#define RELOAD_FIX "root runs 'pmcgate-reload', which names any process that still holds the module"

/* Stores a field of the installed module, or "". Returns false if none is installed. */
static bool ask_modinfo(const char *command, char value[FIELD_SIZE])
{
	/* NOLINTNEXTLINE(cert-env33-c) */
	FILE *modinfo = need(popen(command, "re"));

	if (!fgets(value, FIELD_SIZE, modinfo))
		*value = '\0';
	value[strcspn(value, "\n")] = '\0';
	return WEXITSTATUS(pclose(modinfo)) != EXIT_FAILURE;
}

const char *loaded_module_version(void)
{
	static char version[FIELD_SIZE];

	if (access(MODULE_DIRECTORY, F_OK))
		return NULL;
	/* The first release did not state its version. */
	return read_line(MODULE_DIRECTORY "/version", version, sizeof(version)) ?: "0.1.0";
}

void print_versions(void)
{
	const char *module = loaded_module_version();

	puts("pmcgate " PMCGATE_VERSION);
	if (module)
		printf("loaded module %s\n", module);
}

/* An upgrade replaces the file, and leaves the module that is loaded as it is. */
static void check_version(const char *loaded)
{
	char installed[FIELD_SIZE], installed_source[FIELD_SIZE], loaded_source[FIELD_SIZE] = "";

	ask_modinfo(MODINFO("version"), installed);
	ask_modinfo(MODINFO("srcversion"), installed_source);
	read_line(MODULE_DIRECTORY "/srcversion", loaded_source, sizeof(loaded_source));
	if (*installed && strverscmp(loaded, installed) < 0)
		say("module", NOTE, RELOAD_FIX, "the loaded module is older than the installed one, %s",
		    installed);
	else if (*installed && !streq(loaded_source, installed_source))
		say("module", NOTE, RELOAD_FIX, "the loaded module is another build than the installed one, %s",
		    installed);
	else if (strverscmp(loaded, PMCGATE_VERSION) < 0)
		say("module", NOTE, "root installs the module of the same release, and reloads it",
		    "the loaded module is older than this command");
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
	const char *enforcer = signature_enforcer();
	char signature[FIELD_SIZE], *modules;
	bool built = ask_modinfo(MODINFO("sig_id"), signature), is_signed = *signature;
	struct utsname kernel;

	uname(&kernel);
	modules = text_of("/lib/modules/%s", kernel.release);
	if (!built && access(modules, F_OK))
		say("module", FAULT, "root runs 'modprobe pmcgate' on the host, and gives a container the device",
		    "not loaded, and %s is missing here, as in a container", modules);
	else if (!built)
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
	free(modules);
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
	return absent && access(MODULE_DIRECTORY, F_OK);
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
		say_error("device", NULL, pmcgate_error());
}

struct pmcgate *check_module(bool faults_only)
{
	const char *version = loaded_module_version();
	struct pmcgate *gate;
	int err = open_best(&gate);

	if (err && module_is_absent()) {
		explain_unloaded();
		return NULL;
	}
	if (version || !err)
		say("module", GOOD, NULL, "loaded, version %s; this command and its library are %s",
		    version ?: "unknown", PMCGATE_VERSION);
	if (version && !faults_only)
		check_version(version);
	if (err) {
		explain_refusal(err);
		return NULL;
	}
	say("device", GOOD, NULL, PMCGATE_DEVICE " is open for %s",
	    pmcgate_get_info(gate)->flags & PMCGATE_INFO_WRITABLE ? "reading and writing" : "reading");
	return gate;
}
