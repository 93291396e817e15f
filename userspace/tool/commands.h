/* SPDX-License-Identifier: MIT */
/* The commands that main() selects from. */
#ifndef TOOL_COMMANDS_H
#define TOOL_COMMANDS_H

#include "options.h"

/* Each returns the exit status. */
int cmd_check(const struct options *options);
int cmd_export(const struct options *options);
int cmd_list(const struct options *options);
int cmd_peak(const struct options *options);
int cmd_read(const struct options *options);
int cmd_reclaim(const struct options *options);
int cmd_report(const struct options *options);
int cmd_revoke(const struct options *options);
int cmd_roofline(const struct options *options);
int cmd_run(const struct options *options);
int cmd_status(const struct options *options);
int cmd_verify(const struct options *options);
int cmd_watch(const struct options *options);
int cmd_write(const struct options *options);

/* For --version. */
void print_versions(void);

#endif
