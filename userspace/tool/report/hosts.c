// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <limits.h>

#include "hosts.h"

#define UNREAD_LOSS "a file that may be this node's is empty or unreadable"

struct alias {
	char *name;
	struct host *host;
};

/* The name of a file with results, less its digits: node7.12.json gives "node..json". */
struct pattern {
	char *name;
	bool names_host;
};

/* A file that gave no line, so that only its path can tell whose it is. */
struct unread {
	char *path;
	enum file_state state;
};

static struct {
	struct names hosts, aliases, patterns;
	struct unread *unread;
	size_t nr_unread;
	char *unplaced_loss, *region_loss;

	const char *path;		/* of the current file */
	size_t file;
	struct host **in_file;
	size_t nr_in_file;
	bool path_names_host;
} all;

static void add_alias(struct host *host, const char *name)
{
	struct alias *alias = names_get(&all.aliases, name, sizeof(*alias));

	alias->host = alias->host ?: host;
}

static bool in_word(char letter)
{
	return isalnum((unsigned char)letter);
}

/* As a word of its own: node1 is not in node12.json. */
static bool path_has(const char *path, const char *name)
{
	for (const char *at = path; *name && (at = strstr(at, name)); at++)
		if ((at == path || !in_word(at[-1])) && !in_word(at[strlen(name)]))
			return true;
	return false;
}

struct host *hosts_add(const char *name, const char *slurm_name)
{
	struct host *host = names_get(&all.hosts, name, sizeof(*host));

	if (!host->file && strchr(name, '.')) {
		char *short_name = need(strndup(name, strcspn(name, ".")));

		add_alias(host, short_name);
		free(short_name);
	}
	if (slurm_name && !streq(slurm_name, name))
		add_alias(host, slurm_name);
	if (host->file != all.file) {
		bool named = path_has(all.path, name);

		host->file = all.file;
		host->in_paths |= named;
		all.path_names_host |= named;
		*APPEND(all.in_file, all.nr_in_file) = host;
	}
	return host;
}

struct host *hosts_find(const char *name)
{
	struct host *host = names_find(&all.hosts, name);
	const struct alias *alias = host ? NULL : names_find(&all.aliases, name);

	return alias ? alias->host : host;
}

/* The text lasts until the next call. */
static const char *pattern_of(const char *path)
{
	static char pattern[NAME_MAX + 1];
	size_t length = 0;

	for (const char *at = basename(path); *at && length < NAME_MAX; at++)
		if (!isdigit((unsigned char)*at))
			pattern[length++] = *at;
	pattern[length] = '\0';
	return pattern;
}

static void blame(char **loss, const char *path, const char *what)
{
	*loss = *loss ?: text_of("%s %s", path, what);
}

void hosts_begin_file(const char *path)
{
	all.path = path;
	all.file++;
	all.nr_in_file = 0;
	all.path_names_host = false;
}

void hosts_end_file(enum file_state state, bool has_runs, bool has_regions)
{
	const char *what = state == FILE_CUT ? "is cut short" : "is damaged";
	struct pattern *pattern;

	if (!all.nr_in_file) {
		if (state != FILE_WHOLE)
			*APPEND(all.unread, all.nr_unread) =
				(struct unread){ need(strdup(all.path)), state };
		return;
	}
	pattern = names_get(&all.patterns, pattern_of(all.path), sizeof(*pattern));
	pattern->names_host |= all.path_names_host;
	if (state == FILE_WHOLE)
		return;
	if (has_regions || !has_runs)
		blame(&all.region_loss, all.path, what);
	for (size_t i = 0; (has_runs || !has_regions) && i < all.nr_in_file; i++)
		all.in_file[i]->loss = state == FILE_CUT ? "a file is cut short" : "a file is damaged";
}

static const char *unread_reason(const struct unread *file)
{
	return file->state == FILE_CUT ? "is empty or cut short" : "could not be read";
}

/* Looks up each stretch of whole words, so that the time does not depend on the number of hosts. */
static bool blame_hosts_in_path(const struct unread *file)
{
	char name[HOST_NAME_MAX + 1];
	bool any = false;

	for (const char *from = file->path; *from; from++) {
		if (from > file->path && in_word(from[-1]))
			continue;
		for (size_t n = 1; n < sizeof(name) && from[n - 1] && from[n - 1] != '/'; n++) {
			struct host *host;

			if (in_word(from[n]))
				continue;
			*(char *)mempcpy(name, from, n) = '\0';
			host = hosts_find(name);
			if (host && !host->loss)
				host->loss = UNREAD_LOSS;
			any |= !!host;
		}
	}
	return any;
}

/* A job script or a plot may lie among the results, and is no loss. */
static bool may_hold_results(const struct unread *file)
{
	static const char *const extensions[] = {
		"json", "jsonl", "ndjson", "csv", "xz", "zst", "bz2", "lz4", "7z", "zip", "tar", "tgz",
	};

	if (file->state < FILE_TABLE || names_find(&all.patterns, pattern_of(file->path)))
		return true;
	for (size_t i = 0; i < ARRAY_SIZE(extensions); i++)
		if (path_has(strchrnul(basename(file->path), '.'), extensions[i]))
			return true;
	return file->state == FILE_TABLE && blame_hosts_in_path(file);
}

void hosts_find_losses(void)
{
	bool any = false, anybodys = false;
	struct host *host;

	for (size_t i = 0; i < all.nr_unread; i++) {
		const struct unread *file = &all.unread[i];
		const struct pattern *pattern;

		if (!may_hold_results(file))
			continue;
		any = true;
		blame(&all.region_loss, file->path, unread_reason(file));
		if (blame_hosts_in_path(file))
			continue;
		blame(&all.unplaced_loss, file->path, unread_reason(file));
		/* If it is named as the hosts' files are, it is that of a host without results. */
		pattern = names_find(&all.patterns, pattern_of(file->path));
		anybodys |= !pattern || !pattern->names_host;
	}
	names_for_each(host, &all.hosts)
		if (!host->loss && (host->in_paths ? anybodys : any))
			host->loss = UNREAD_LOSS;
}

const char *hosts_unplaced_loss(void)
{
	return all.unplaced_loss;
}

const char *hosts_region_loss(void)
{
	return all.region_loss;
}

void hosts_free(void)
{
	names_free(&all.hosts, NULL);
	names_free(&all.aliases, NULL);
	names_free(&all.patterns, NULL);
	free(all.unplaced_loss);
	free(all.region_loss);
	for (size_t i = 0; i < all.nr_unread; i++)
		free(all.unread[i].path);
	free(all.unread);
	free(all.in_file);
	memset(&all, 0, sizeof(all));
}
