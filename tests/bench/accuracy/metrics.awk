# SPDX-License-Identifier: GPL-2.0-only
# The tables of docs/metrics.md, from the lines of shares.jq and of intervals.sh.
# The status is 1 if a target is missed.

function distance(a, b) {
	return a > b ? a - b : b - a
}

# Errors are in @unit: points for a share, and parts of the truth for the rest.
function add(key, unit,    error) {
	if (!(key in count))
		order[++keys] = key
	error = distance($6, $5) / unit
	count[key]++
	errors[key] += error
	if (error > worst[key])
		worst[key] = error
	if (NF < 8)
		return
	intervals[key]++
	held[key] += $7 <= $5 && $5 <= $8
	judged[key] += error
	widths[key] += ($8 - $7) / 2 / unit
}

function mean(key) {
	return errors[key] / count[key]
}

function coverage(key) {
	return 100 * held[key] / intervals[key]
}

function width(key) {
	return widths[key] / judged[key]
}

function target(what, figure, met) {
	printf "%s: %.2f, %s\n", what, figure, met ? "met" : "MISSED"
	missed += !met
}

function judge_intervals(key) {
	target("Intervals that held, 93 to 98%", coverage(key),
		coverage(key) >= 93 && coverage(key) <= 98)
	target("Mean half-width, at most 5 mean errors", width(key), width(key) <= 5)
}

function print_shares(    i, kind, ours, theirs) {
	print "| Phases | Ours | perf | Intervals that held | Half-width / error |"
	print "|---|---|---|---|---|"
	for (i = 1; i <= keys; i++) {
		if (split(order[i], kind, SUBSEP) < 2 || kind[2] != "cpmu")
			continue
		ours = order[i]
		theirs = kind[1] SUBSEP "perf"
		printf "| %s | %.2f / %.1f | %.2f / %.1f | %.1f%% of %d | %.1f |\n",
			kind[1], mean(ours), worst[ours], mean(theirs), worst[theirs],
			coverage(ours), intervals[ours], width(ours)
	}
	print ""
	ours = mean("all" SUBSEP "cpmu") / mean("all" SUBSEP "perf")
	target("Our error, at most a third of perf's", ours, ours <= 1 / 3)
	judge_intervals("all" SUBSEP "cpmu")
}

function print_intervals(    i, key) {
	print "| | Mean error, % | Have an interval | That held | Half-width / error |"
	print "|---|---|---|---|---|"
	for (i = 1; i <= keys; i++) {
		key = order[i]
		printf "| %s | %.2f | %d of %d | %.1f%% | %.1f |\n", key,
			100 * mean(key), intervals[key], count[key], coverage(key),
			width(key)
	}
	print ""
	judge_intervals("all")
}

$3 ~ /^(cpmu|perf)$/ {
	shares = 1
	add("all" SUBSEP $3, 1)
	add($1 SUBSEP $3, 1)
	next
}

$5 > 0 {
	add("all", $5)
	add($3 " counters", $5)
	add($2 " ms", $5)
	add($4, $5)
}

END {
	if (!keys) {
		print "Nothing was measured"
		exit 1
	}
	if (shares)
		print_shares()
	else
		print_intervals()
	exit missed > 0
}
