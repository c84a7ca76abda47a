#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Thousands of simulated runs. With sanitizers and coverage they take minutes.
set -eu

cd "$(dirname "$0")/../.."
program=$(mktemp)
trap 'rm -f "$program"' EXIT
cc -O2 -Wall -Werror -I. -Itools/lib -o "$program" tests/unit/simulation/*.c \
	driver/core/*.c tools/lib/estimate.c -lcmocka -lm
CMOCKA_MESSAGE_OUTPUT=TAP "$program"
