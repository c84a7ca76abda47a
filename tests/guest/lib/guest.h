/* SPDX-License-Identifier: GPL-2.0-only */
/* All that a guest test needs. guest.sh is the same for tests in shell. */
#ifndef TESTS_GUEST_GUEST_H
#define TESTS_GUEST_GUEST_H

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "../../../include/uapi/custom_pmu.h"
#include "../emulator.h"
#include "check.h"
#include "event.h"
#include "loops.h"
#include "system.h"

#endif
