/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Sets of Zen generations, by the short names that the tables use. */
#ifndef CPMU_AMD_MODELS_H
#define CPMU_AMD_MODELS_H

#include "encode.h"

enum {
	ZEN1 = 1 << CPMU_AMD_ZEN1,
	ZEN2 = 1 << CPMU_AMD_ZEN2,
	ZEN3 = 1 << CPMU_AMD_ZEN3,
	ZEN4 = 1 << CPMU_AMD_ZEN4,
	ZEN5 = 1 << CPMU_AMD_ZEN5,
	ZEN6 = 1 << CPMU_AMD_ZEN6,
};

#endif /* CPMU_AMD_MODELS_H */
