// SPDX-License-Identifier: MIT
#include "cpmu.h"

const char *cpmu_status_name(enum cpmu_status status)
{
	switch (status) {
	case CPMU_EXACT:
		return "exact";
	case CPMU_ESTIMATED:
		return "estimated";
	case CPMU_NOT_COUNTED:
		return "not counted";
	default:
		return "not supported";
	}
}
