/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The Arm cores whose own events we know, by the short names that the tables use. */
#ifndef CPMU_ARM_MODELS_H
#define CPMU_ARM_MODELS_H

#include "kinds.h"

enum {
	A53 = 1 << 0,
	A55 = 1 << 1,
	A72 = 1 << 2,
	A76 = 1 << 3,
	N1 = 1 << 4,
	N2 = 1 << 5,
	N3 = 1 << 6,
	V1 = 1 << 7,
	V3 = 1 << 8,
	AMPERE1 = 1 << 9,
};

#endif /* CPMU_ARM_MODELS_H */
