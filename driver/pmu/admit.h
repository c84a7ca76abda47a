/* SPDX-License-Identifier: GPL-2.0-only */
/* Adding a new event to the demand, so that it has its leases when open returns. */
#ifndef CPMU_ADMIT_H
#define CPMU_ADMIT_H

#include "../engine/event.h"

int cpmu_admit_event(struct cpmu_event *ev);

#endif /* CPMU_ADMIT_H */
