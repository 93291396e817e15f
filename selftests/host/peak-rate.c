// SPDX-License-Identifier: GPL-2.0
/*
 * peak-rate SET KERNEL MS: runs one kernel of `pmcgate peak` on the caller's CPUs, with that
 * command's own threads and memory. Prints MB/s or MFLOP/s, and the MB of all its arrays.
 * SET and KERNEL are indexes, and the status is 2 if the CPU lacks that set.
 */
#include <pmcgate.h>
#include <unistd.h>

#include "../../userspace/tool/process.h"
#include "../../userspace/tool/peak/team.h"

int main(int argc, char **argv)
{
	const struct kernels *const *set = kernel_sets;
	uint64_t index, kernel, ms;
	struct cores cores;
	struct team *team;

	if (argc != 4 || parse_number(argv[1], &index) || parse_number(argv[2], &kernel) ||
	    parse_number(argv[3], &ms) || kernel >= NR_KERNELS)
		die("usage: peak-rate SET KERNEL MS");
	while (*set && index--)
		set++;
	if (!*set || !(*set)->supported())
		return 2;
	if (cores_find(own_cpus(), &cores))
		die("%s", failure());
	team = team_create(&cores);
	if (!team)
		die("%s", failure());
	team_start(team, *set, (int)kernel);
	usleep((useconds_t)ms * 1000);
	team_stop(team);
	printf("%.0f %zu\n", team_rate(team, PMCGATE_ALL) / BYTES_PER_MB, team_bytes(team) / 1000000);
	team_destroy(team);
	free(cores.cores);
	return 0;
}
