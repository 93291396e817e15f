/* SPDX-License-Identifier: GPL-2.0 */
/* Telling what the node has and who holds it. */
#ifndef PMCGATE_LIST_H
#define PMCGATE_LIST_H

#include "device/client.h"

int pmcgate_list(const struct pmcgate_client *client, const struct pmcgate_list *list);

#endif
