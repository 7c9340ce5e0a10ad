#!/bin/sh
# Figures 2 and 4 to 8 of "Quality of Service Adaptation in Data Stream Management Systems",
# on the paper's model, with the figures that docs/experiments.md quotes.
set -eu

paper() {
	name=$1
	shift
	"$DSQOS" simulate --model=paper --scheduler=plain-edf --adaptor=uniform --report=periods \
		"$@" >"$name.csv"
}

real() {
	if [ -n "$TRACE" ]; then
		paper "$@" --trace="$TRACE" --speed=1
	else
		paper "$@" --bias=0.7 --streams=32
	fi
}

# When utilization first enters the band of 10% about the target, and from when it stays there.
# The rest is measured from 50 s on.
describe() {
	for name; do
		awk -F, -v name="$name" '
			NR == 1 { next }
			{ inside = $3 >= 0.81 && $3 <= 0.99 }
			inside && !entered { entered = sprintf("%.0f s", $1) }
			inside && !settled { settled = sprintf("%.0f s", $1) }
			!inside { settled = "" }
			$1 >= 50 {
				n++; sum += $3; squares += $3 * $3; within += inside; under += $3 < 0.81
				misses += $4; utility += $8
				if ($4 > peak) peak = $4
			}
			END {
				printf "%-24s %7s %7s %6.3f %6.3f %6.0f%% %6.0f%% %6.2f%% %6.1f%% %8.1f\n", name,
					entered ? entered : "never", settled ? settled : "never", sum / n,
					sqrt(squares / n - (sum / n) ^ 2), 100 * within / n, 100 * under / n,
					100 * misses / n, 100 * peak, utility / n
			}' "$name.csv"
	done
}

# A line for each load from $1 to 1.3: its mean as measured, the utilization and the miss ratio.
sweep() {
	from=$1
	shift
	for load in $(seq "$from" 0.025 1.3); do
		paper sweep --controller=off --load="$load" --duration=105s "$@"
		awk -F, 'NR > 2 { n++; load += $2; used += $3; missed += $4 }
			END { print load / n "," used / n "," missed / n }' sweep.csv
	done
	rm sweep.csv
}

# Figures 6 and 7 under one set of options, in files whose names end in $1.
bursts() {
	suffix=$1
	shift
	for controller in pi static; do
		paper "bmodel-$controller$suffix" --controller=$controller --bias=0.7 "$@"
		real "trace-$controller$suffix" --controller=$controller "$@"
	done
	paper "bmodel-admission$suffix" --controller=pi --admission=once --bias=0.7 "$@"
	real "trace-admission$suffix" --controller=pi --admission=once "$@"
}

sweep 0.5 --lifetime=60s >figure2.csv
sweep 1 >figure2-lasting.csv
sweep 1 --lifetime=60s --scheduler=edf >figure2-set-aside.csv

for controller in pi static predictive; do
	paper "poisson-$controller" --controller=$controller
done

bursts "" --lifetime=60s
paper bmodel-predictive --bias=0.7 --lifetime=60s
real trace-predictive --lifetime=60s

# The paper gives neither the lifetimes nor the number of streams, so see how much they matter.
bursts -seed2 --lifetime=60s --seed=2
bursts -seed3 --lifetime=60s --seed=3
bursts -15s --lifetime=15s
bursts -240s --lifetime=240s
bursts -few --lifetime=60s --streams=32

paper k2-pi --controller=pi --cost-error=2
paper k4-pi --controller=pi --cost-error=4
paper utility-shedding --controller=pi --roadmap=owner
paper utility-arbitrary --controller=pi --roadmap=arbitrary --adaptor=utility
paper utility-owner --controller=pi --roadmap=owner --adaptor=utility

TRACE_NAME=$(basename "${TRACE:-32 b-model streams (no trace given)}") \
	gnuplot "$HERE/style.gnuplot" "$HERE/control.gnuplot"

printf '%-24s %7s %7s %6s %6s %7s %7s %7s %7s %8s\n' \
	run enters stays mean sd in-band under misses peak utility
describe poisson-pi poisson-static poisson-predictive k2-pi k4-pi \
	bmodel-pi bmodel-static bmodel-predictive bmodel-admission \
	trace-pi trace-static trace-predictive trace-admission \
	utility-shedding utility-arbitrary utility-owner
for suffix in seed2 seed3 15s 240s few; do
	for load in bmodel trace; do
		describe "$load-pi-$suffix" "$load-static-$suffix" "$load-admission-$suffix"
	done
done
