#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# A short, seeded run of the parser's fuzzer.
set -e

"$(dirname "$0")/../fuzz/run" -seed=1 -runs=5000 -max_len=256 -verbosity=0
echo "ok 1 - 5000 event strings"
