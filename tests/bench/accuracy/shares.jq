# SPDX-License-Identifier: GPL-2.0-only
# From the runs of shares.sh to lines of
#
#   KIND PERIOD READER SHARE TRUTH VALUE [LOW HIGH]

# With $b branches for each instruction: our name, perf's, and the share
def truth:
	(.exact.events | .[1].count / .[0].count) as $b |
	[.rates | splits("\\s+") | [scan("([0-9.]+)/(.)") |
		(.[0] | tonumber) * (if .[1] == "b" then $b else 1 end)] | add] as
	[$cycles, $retired, $microcode, $dispatched, $front, $empty, $back, $smt,
		$waits, $loads, $misses, $resyncs] |
	(($dispatched - $retired) / ($misses + $resyncs)) as $flush | [
	["retiring", "retiring", $retired],
	["retiring.fast-path", "retiring_fastpath", $retired - $microcode],
	["retiring.microcode", "retiring_microcode", $microcode],
	["bad-speculation", "bad_speculation", $dispatched - $retired],
	["bad-speculation.mispredicts", "bad_speculation_mispredicts", $misses * $flush],
	["bad-speculation.restarts", "bad_speculation_pipeline_restarts", $resyncs * $flush],
	["frontend-bound", "frontend_bound", $front],
	["frontend-bound.latency", "frontend_bound_latency", 6 * $empty],
	["frontend-bound.bandwidth", "frontend_bound_bandwidth", $front - 6 * $empty],
	["backend-bound", "backend_bound", $back],
	["backend-bound.memory", "backend_bound_memory", $back * $loads / $waits],
	["backend-bound.core", "backend_bound_cpu", $back * (1 - $loads / $waits)],
	["smt-contention", "smt_contention", $smt]] |
	map(.[2] *= 100 / 6 / $cycles);

.run as $run |
INDEX(.ours.metrics[]; .name) as $ours |
INDEX(.perf[]; ."metric-unit" // "" | sub(".* "; "")) as $perf |
truth[] as [$name, $perfs_name, $share] |
[$run, "cpmu", $name, $share, ($ours["topdown.\($name):u"] | .value, .ci95[]?)],
[$run, "perf", $name, $share,
	$perf[$perfs_name]."metric-value" // error("perf has no \($perfs_name)")] |
join(" ")
