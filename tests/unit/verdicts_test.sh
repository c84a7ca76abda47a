#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Simulated comparisons. With sanitizers and coverage they take minutes.
set -eu

cd "$(dirname "$0")/../../tools/cpmu"
program=$(mktemp)
trap 'rm -f "$program"' EXIT
cc -O2 -Wall -Werror -D_GNU_SOURCE -I../.. -o "$program" util.c text.c \
	compare/change.c compare/ranks.c compare/series.c compare/study.c \
	../../tests/unit/verdicts/simulation.c -ljson-c -lcmocka -lm
CMOCKA_MESSAGE_OUTPUT=TAP "$program"
