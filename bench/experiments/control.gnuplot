# Draws what control.sh measured.
trace = system('echo "$TRACE_NAME"')

# The last of these is the one drawn.
do for [name in "figure2-set-aside figure2-lasting figure2"] {
	stats [1:1.31] name . ".csv" using 1:3 nooutput
	print sprintf("%s: above a load of 1, misses rise with slope %.2f (r = %.2f).", \
		name, STATS_slope, STATS_correlation)
}
eval figure("qos-figure2", 380)
set xlabel "requested utilization"
plot [0.5:1.32][0:1.05] "figure2.csv" using 1:2 with points pointtype 7 title "utilization", \
	"" using 1:3 with points pointtype 5 title "miss ratio", \
	x < 1 ? NaN : STATS_slope * x + STATS_intercept title sprintf("slope %.2f", STATS_slope)

set xlabel "time (s)"
set xrange [0:400]
set lmargin 10

# Each of these plots one column of the runs in files, with the titles in titles.
runs = "plot for [i = 1:words(files)] word(files, i) . '.csv' using 1:column skip 1 " . \
	"linetype i title word(titles, i)"
utilization = "set ylabel 'utilization'; set yrange [0.2:1.02]; column = 3; " . runs . \
	", 0.9 linecolor rgb 'black' dashtype 2 title 'target'"
misses = "set ylabel 'miss ratio'; set yrange [0:*]; column = 4; " . runs
both = "set multiplot layout 2,1; eval utilization; eval misses; unset multiplot"
titles = "pi static predictive"

eval figure("qos-figure4", 560)
files = "poisson-pi poisson-static poisson-predictive"
eval both

eval figure("qos-figure5", 560)
files = "poisson-pi k2-pi k4-pi"
titles = "'k = 0' 'k = 2' 'k = 4'"
eval both

eval figure("qos-figure6", 800)
titles = "pi static predictive"
set multiplot layout 3,2 columnsfirst
do for [load in "bmodel trace"] {
	files = sprintf("%s-pi %s-static %s-predictive", load, load, load)
	set title (load eq "bmodel" ? "b-model" : trace)
	eval utilization
	unset title
	unset key
	eval misses
	set key
	set ylabel "requested utilization"
	plot load . "-pi.csv" using 1:2 skip 1 title "all streams", \
		load . "-admission.csv" using 1:2 skip 1 title "admitted"
}
unset multiplot

eval figure("qos-figure7", 560)
titles = "pi 'pi with admission'"
set multiplot layout 2,2 columnsfirst
do for [load in "bmodel trace"] {
	files = sprintf("%s-pi %s-admission", load, load)
	set title (load eq "bmodel" ? "b-model" : trace)
	eval utilization
	unset title
	eval misses
}
unset multiplot

eval figure("qos-figure8", 380)
files = "utility-owner utility-arbitrary utility-shedding"
titles = "\"owner's roadmap\" 'arbitrary roadmap' 'uniform shedding'"
set ylabel "total utility"
set yrange [*:*]
column = 8
eval runs
