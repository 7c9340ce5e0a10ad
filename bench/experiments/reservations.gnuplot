# Draws what reservations.sh measured.
trace = system('echo "$TRACE_NAME"')

eval figure("qstream-figure4", 720)
set multiplot layout 3,1 title trace
set ylabel "rows a second"
do for [jitter in "0.25 1 4"] {
	file = "qstream-timeline-" . jitter . ".csv"
	if (jitter eq "4") { set xlabel "time (s)" }
	plot [0:900][0:*] file using 1:2 linecolor rgb "#aaaaaa" title "input", \
		"" using 1:3 with steps linetype 1 title "scheduled, jitter " . jitter . " s", \
		"" using 1:($6 > 0 ? $3 : NaN) with points linetype 2 pointtype 7 pointsize 0.6 title "adaptation"
}
unset multiplot

eval figure("qstream-figure5", 340)
set multiplot layout 1,3 title trace . "\n"
set xlabel "jitter tolerated (s)"
set logscale xy
set xrange [0.1:10]
set style data linespoints
file = "qstream-robustness.csv"
set ylabel "seconds per adaptation"
plot file using 1:10 skip 1 pointtype 7 title "robustness"
set ylabel "rows"
plot file using 1:3 skip 1 pointtype 7 title "buffer"
set ylabel "ms"
plot file using 1:4 skip 1 pointtype 7 title "delay bound", "" using 1:6 skip 1 pointtype 5 title "p99"
unset multiplot
