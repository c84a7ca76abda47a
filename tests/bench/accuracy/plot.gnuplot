# SPDX-License-Identifier: GPL-2.0-only
# Run by "run", in a directory that has a curve from rhythms.awk for each reader.
set terminal svg size 720,420 font "sans-serif,13" background "white"
set output "accuracy.svg"
set title "Ten events on five counters, 0.4 s (emulated ".arch.")"
set xlabel "Period of the program's phases (ms)"
set ylabel "Mean error (%)"
set logscale xy
set xrange [0.45:90]
set yrange [0.01:100]
set xtics (0.5, 1, 2, 5, 10, 20, 50)
set grid
set key below
plot "stock" with linespoints pointtype 5 linecolor "#d55e00" title "stock perf", \
	"stock-1ms" with linespoints pointtype 9 linecolor "#e69f00" title "stock perf, 1 ms", \
	"cpmu" with linespoints pointtype 7 linewidth 2 linecolor "#0072b2" title "custom\\_pmu"
