#!/bin/sh
set -x
echo 1 > /proc/sys/kernel/perf_user_access
export CPMU_EVENTS=cycles:u,instructions:u,branches:u,branch-misses:u PAPI_EVENTS=PAPI_TOT_CYC,PAPI_TOT_INS,PAPI_BR_INS,PAPI_BR_MSP PAPI_HL_VERBOSE=1
pair cpmu; pair papi; head -50 papi_hl_output/*; strace -c pair papi 2>&1 | head -12
