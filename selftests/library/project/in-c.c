// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include <pmcgate.h>

int main(void)
{
	/* NOLINTNEXTLINE(cert-env33-c): as a user's program might */
	return pmcgate_region_begin("work") || system("modelctl traffic 0.0.1 3000 1000") ||
	       pmcgate_region_end("work");
}
