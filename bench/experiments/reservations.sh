#!/bin/sh
# Figures 4 and 5 of "Robust Real-time Query Processing with QStream", with the table that
# docs/reservations.md quotes.
set -eu

play() {
	"$DSQOS" robustness ${TRACE:+"--trace=$TRACE"} "$@"
}

# The first 15 minutes, with the input rate averaged over 5 s.
for jitter in 0.25 1 4; do
	play --jitter=$jitter --timeline | awk -F, -v OFS=, '
		NR == 1 || $1 > 900 { next }
		{ sum += $2 - last[NR % 25]; last[NR % 25] = $2; $2 = sum / (NR < 26 ? NR - 1 : 25); print }
	' >"qstream-timeline-$jitter.csv"
done

for jitter in 0.125 0.25 0.5 1 2 4 8; do
	play --jitter=$jitter
done | awk 'NR == 1 || NR % 2 == 0' >qstream-robustness.csv

TRACE_NAME=$(basename "${TRACE:-b-model (no trace given)}") \
	gnuplot "$HERE/style.gnuplot" "$HERE/reservations.gnuplot"
cat qstream-robustness.csv
