/* SPDX-License-Identifier: GPL-2.0 */
/* Finding boxes through PCI. */
#ifndef PMCGATE_LOCATE_PCI_H
#define PMCGATE_LOCATE_PCI_H

#include "whitelist.h"

int pmcgate_locate_pci(const struct pmcgate_box_type *type);

#endif
