#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# A short, seeded run of each fuzzer.
set -e

"$(dirname "$0")/../fuzz/run" events -seed=1 -runs=5000 -max_len=256 -verbosity=0
echo "ok 1 - 5000 event strings"
"$(dirname "$0")/../fuzz/run" metrics -seed=1 -runs=2000 -max_len=256 -verbosity=0
echo "ok 2 - 2000 lists and files of metrics"
