#!/bin/sh
# Every controller on the model of a real worker: lateness and loss side by side.
set -eu

compare() {
	label=$1
	shift
	for controller in predictive pi static off; do
		"$DSQOS" simulate --controller=$controller "$@" |
			awk -F, -v label="$label" -v controller=$controller 'NR == 2 {
				printf "%-16s %-11s %7.2f%% %6.1f%% %9d\n", label, controller,
					100 * $10, 100 * $11, $3
			}'
	done
}

printf '\n%-16s %-11s %8s %7s %9s\n' load controller late lost on-time
for load in 0.8 1.4 2 5; do
	compare "Poisson $load" --load=$load
done
compare "b-model 1.4" --bias=0.7
if [ -n "$TRACE" ]; then
	compare "trace 1.4" --trace="$TRACE"
fi
