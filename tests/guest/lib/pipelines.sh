# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# shellcheck disable=SC2034 # for those who source this
# Arguments of with-rates that give the emulator a pipeline. Each accounts for all
# the slots of each cycle.

# Zen 4's events, in the order of the lists below:
# retired operations, and those from microcode; dispatched operations; slots lost
# to the front end, cycles wholly so, slots lost to the back end and to SMT; cycles
# with the oldest operation incomplete, and with that a load; mispredictions; resyncs
ZEN4_EVENTS='0xc1 0x1000000c2 0x7aa 0x1000001a0 0x1060001a0 0x100001ea0 0x1000060a0
	0x2d6 0xa2d6 0xc3 0x96'

# zen4 RATE...: one for each of those. A "-" leaves the event as it is.
zen4() {
	for code in $ZEN4_EVENTS; do
		[ "$1" = - ] || echo "$code=$1"
		shift
	done
}

# 30% retiring, 10% bad speculation, 15% front end, 40% back end and 5% SMT
ZEN4_STEADY=$(zen4 1.8/cycle 0.18/cycle 2.4/cycle \
	0.9/cycle 0.1/cycle 2.4/cycle 0.3/cycle \
	0.4/cycle 0.3/cycle 0.03/cycle 0.01/cycle)

# For the program "rhythm", whose busy phase has a branch in 128 instructions and
# whose quiet phase has hardly any. The first is bound by the front end and bad
# speculation. The second takes fewer cycles, and waits for memory.
ZEN4_PHASES="0x76=1/instruction+128/branch $(zen4 1.8/instruction \
	0.02/instruction+40/branch 1.9/instruction+256/branch \
	0.3/instruction+448/branch 0.01/instruction+64/branch \
	3.5/instruction+64/branch 0.3/instruction \
	0.5/instruction+40/branch 0.45/instruction 0.001/instruction+4/branch \
	0.004/instruction)"

# For real programs, with bursts=on
ZEN4_BURSTS=$(zen4 3.6/instruction 0.02/instruction+0.4/store \
	3.6/instruction+2.5/frontend-stall 0.9/instruction+3.5/frontend-stall \
	0.55/frontend-stall 1.5/instruction+6/backend-stall 0/instruction \
	0.25/instruction+1/backend-stall 1/backend-stall - 0.002/store)

# The same for Neoverse N2: retired and executed operations, the slots lost to the
# front end, to the back end and to both, and stalls for a miss in L2
N2_BURSTS='0x3a=2.5/instruction 0x3b=2.5/instruction+12/mispredict
	0x3e=1/instruction+5/frontend-stall 0x3d=1.5/instruction+5/backend-stall
	0x3f=2.5/instruction+5/frontend-stall+5/backend-stall 0x4005=5/l2d-miss'
