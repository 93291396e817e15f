/* SPDX-License-Identifier: MIT */
/* The names of result files. */
#ifndef PMCGATE_PATH_H
#define PMCGATE_PATH_H

#include "../common/launch.h"
#include "error.h"

/* pmcgate_path_expand(), for a launch that was noted earlier. */
int pmcgate__path_expand(const char *pattern, const struct launch *launch, char **path);

#endif /* PMCGATE_PATH_H */
