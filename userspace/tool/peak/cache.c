// SPDX-License-Identifier: MIT
#include <cpuid.h>
#include <ctype.h>
#include <dirent.h>
#include <pwd.h>
#include <unistd.h>

#include "../../common/launch.h"
#include "../process.h"
#include "../row.h"
#include "cache.h"

#define CPUID_BRAND	0x80000002
#define BRAND_LEAVES	3
#define SUFFIX		".json"

/* The CPU's own name, in lower case, with a dash for each run of other characters. */
static char *brand(void)
{
	uint32_t words[4 * BRAND_LEAVES + 1] = { 0 };
	char *text = (char *)words;
	size_t length = 0;

	for (uint32_t leaf = 0, *at = words; leaf < BRAND_LEAVES; leaf++, at += 4)
		__get_cpuid(CPUID_BRAND + leaf, &at[0], &at[1], &at[2], &at[3]);
	for (const char *at = text; *at; at++)
		if (isalnum((unsigned char)*at))
			text[length++] = (char)tolower(*at);
		else if (length && text[length - 1] != '-')
			text[length++] = '-';
	while (length && text[length - 1] == '-')
		length--;
	return text_of("%.*s", (int)length, text);
}

/* To two or three digits, since like nodes differ in what their firmware and kernel reserve. */
static uint64_t memory_gib(void)
{
	uint64_t bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
	uint64_t step = 1;

	while (step * 16 < bytes >> 30)
		step *= 2;
	return ((bytes >> 30) / step + 1) * step;
}

/* The directory of this kind of node, or NULL with failure(). */
static char *kind_directory(struct pmcgate *gate)
{
	const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
	struct pmcgate_channel_info *channels;
	char *base, *name, *path;
	size_t nr_channels;

	if (pmcgate_list_channels(gate, &channels, &nr_channels)) {
		set_failure("%s", pmcgate_error());
		return NULL;
	}
	free(channels);
	if (!home || *home != '/') {
		const struct passwd *user = getpwuid(getuid());

		home = user ? user->pw_dir : "";
	}
	base = cache && *cache == '/' ? text_of("%s", cache) : text_of("%s/.cache", home);
	name = brand();
	path = text_of("%s/pmcgate/peaks/%s_%ld-cpus_%zu-channels_%" PRIu64 "-gib", base, name,
		       sysconf(_SC_NPROCESSORS_ONLN), nr_channels, memory_gib());
	free(base);
	free(name);
	return path;
}

/* As many CPUs reach less if they are threads of fewer cores, or lie on fewer dies or sockets. */
static char *file_name(const struct cores *cores)
{
	return text_of("%zu-cpus_%zu-cores_%zu-caches_%zu-sockets" SUFFIX, cores->nr_cpus, cores->count,
		       cores->nr_caches, cores->nr_sockets);
}

/* Many nodes may write at once. Each renames a whole file into place, so none needs a lock. */
static int replace(const char *path, const struct peak *peak)
{
	char *temporary = text_of("%s.XXXXXX", path);
	int fd = mkostemp(temporary, O_CLOEXEC), err = -1;
	struct out out = { .file = fd < 0 ? NULL : fdopen(fd, "w"), .path = path, .format = FORMAT_JSON };

	if (out.file) {
		result_begin(&out, "peak");
		out_text(&out, "host", pmcgate_host());
		peak_out(&out, peak);
		out_end_row(&out);
		err = out_end_table(&out) || fsync(fd);
		err = fclose(out.file) || err || rename(temporary, path);
	}
	if (err)
		err = fail("cannot write %s: %s", path, strerror(errno));
	if (err && fd >= 0)
		unlink(temporary);
	free(temporary);
	return err;
}

char *cache_store(struct pmcgate *gate, const struct cores *cores, const struct peak *peak)
{
	char *directory = kind_directory(gate), *name, *path;

	if (!directory)
		return NULL;
	name = file_name(cores);
	path = text_of("%s/%s", directory, name);
	free(directory);
	free(name);
	if (pmcgate_path_prepare(path))
		set_failure("%s", pmcgate_error());
	else if (!replace(path, peak))
		return path;
	free(path);
	return NULL;
}

static bool load_file(const char *directory, const char *name, struct peak *peak)
{
	char *path = text_of("%s/%s", directory, name);
	json_error_t error;
	json_t *line = json_load_file(path, 0, &error);
	bool good = line && !peak_parse(line, peak);

	if (!good)
		complain("passing over the kept peak in %s: %s", path, line ? failure() : error.text);
	json_decref(line);
	free(path);
	return good;
}

/* Those of CPUs that lie as @cores do, or all if that is NULL. */
static struct peak *load_peaks(struct pmcgate *gate, const struct cores *cores, size_t *count)
{
	char *path = kind_directory(gate), *wanted = cores ? file_name(cores) : NULL;
	DIR *directory = path ? opendir(path) : NULL;
	struct peak *peaks = NULL, peak;
	const struct dirent *entry;

	*count = 0;
	while (directory && (entry = readdir(directory))) {
		const char *name = entry->d_name;

		if ((wanted ? streq(name, wanted) : streq(strrchr(name, '.') ?: "", SUFFIX)) &&
		    load_file(path, name, &peak))
			*APPEND(peaks, *count) = peak;
	}
	if (directory)
		closedir(directory);
	free(path);
	free(wanted);
	return peaks;
}

bool shares_node_with_ranks(void)
{
	struct launch launch = launch_from_environment();

	if (launch.node_ranks > 0)
		return launch.node_ranks > 1;
	/* A batch script has Slurm's rank 0, but is no step. */
	return launch.ranks > 1 || (launch.ranks < 0 && (launch.rank > 0 || (!launch.rank && launch.step)));
}

struct peak *cache_load_for_caller(size_t *count)
{
	struct unit_set *cpus = own_cpus();
	struct pmcgate *gate = NULL;
	struct peak *peaks = NULL;
	struct cores cores = { 0 };
	bool shared = shares_node_with_ranks();

	*count = 0;
	if ((shared || !cores_find(cpus, &cores)) && !pmcgate_open(&gate, O_RDONLY))
		peaks = load_peaks(gate, shared ? NULL : &cores, count);
	pmcgate_close(gate);
	free(cores.cores);
	free(cpus);
	return peaks;
}
