# What all the figures share.  figure(NAME, HEIGHT) is a command that starts one.
figure(name, height) = sprintf( \
	"set terminal pngcairo size 900,%d font 'sans,10' noenhanced; set output '%s.png'", \
	height, name)

set datafile separator ","
set style data lines
set linetype 1 linecolor rgb "#0072b2" linewidth 2
set linetype 2 linecolor rgb "#d55e00" linewidth 1.5
set linetype 3 linecolor rgb "#009e73" linewidth 1.5
set grid linecolor rgb "#cccccc"
set border 3
set tics nomirror
set key above right horizontal samplen 2
