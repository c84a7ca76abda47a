// SPDX-License-Identifier: GPL-2.0-only
#include "residual.h"

void cpmu_residual_restart(struct cpmu_residual *residual, u64 period)
{
	if (residual->state == CPMU_RESIDUAL_UNSET)
		residual->state = CPMU_RESIDUAL_VALID;
	residual->left = period;
	residual->period = period;
}

u64 cpmu_residual_consume(struct cpmu_residual *residual, u64 events,
			  u64 period)
{
	u64 missed = residual->state == CPMU_RESIDUAL_PENDING;

	if (!events)
		return 0;
	if (residual->state == CPMU_RESIDUAL_UNSET)
		cpmu_residual_restart(residual, period);
	if (events < residual->left) {
		residual->left -= events;
		return 0;
	}

	events -= residual->left;
	if (events >= period) {
		missed += events / period;
		events %= period;
	}
	residual->state = CPMU_RESIDUAL_PENDING;
	residual->weight = residual->period;
	residual->left = period - events;
	residual->period = period;
	return missed;
}
