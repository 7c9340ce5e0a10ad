# How close weighted sums come to the truth when a million rows are offered at three times capacity.
use strict;
use warnings;

use Bench qw(:all);

my $ROWS = 1_000_000;
my $GROUPS = 1000;

start_server();
my $capacity = capacity();
configure(admission => 'off');

# "sampled" is fed by a producer that has itself kept a random half, with weight 2.
sub run
{
	my ($round, $sampled) = @_;

	clean_slate();
	costly_stream('s', 'max_loss => 0.95');
	sql(<<~"SQL");
		ALTER TABLE s ADD COLUMN w float8;
		SELECT dsqos.alter_stream('s', weight_column => 'w');
		SELECT dsqos.create_view('estimate', \$\$
		    SELECT k, sum(dsqos.weight()) AS rows, sum(n % 100 * dsqos.weight()) AS total,
		           dsqos.standard_error(n % 100, dsqos.weight()) AS error
		    FROM s GROUP BY k\$\$);
		SELECT setseed(0.$round);
		CREATE UNLOGGED TABLE source AS
		    SELECT n, 1 + n / 7 % $GROUPS AS k, random() < 0.5 AS kept FROM generate_series(1, $ROWS) n;
		CREATE INDEX ON source (n)
		SQL
	my $step = int(3 * $capacity / 100) * ($sampled ? 2 : 1);
	my ($weight, $filter) = $sampled ? (2, 'kept') : ('NULL', 'true');
	sql(<<~"SQL");
		DO \$\$ DECLARE started timestamptz := clock_timestamp(); BEGIN
		    FOR tick IN 0 .. $ROWS / $step LOOP
		        INSERT INTO s SELECT n, k, now(), $weight FROM source
		            WHERE n > tick * $step AND n <= (tick + 1) * $step AND $filter;
		        COMMIT;
		        PERFORM pg_sleep_until(started + tick * interval '10 ms');
		    END LOOP;
		END \$\$;
		SELECT dsqos.flush()
		SQL
	return row(<<~'SQL');
		SELECT abs(sum(e.rows) / sum(t.rows) - 1) AS count_error, abs(sum(e.total) / sum(t.total) - 1) AS sum_error,
		       avg((e.total - t.total) / e.error) AS mean_z,
		       avg((abs(e.total - t.total) <= 2 * e.error)::int) AS covered,
		       (SELECT shed::float8 / arrived FROM dsqos_stats) AS shed
		FROM (SELECT k, count(*) AS rows, sum(n % 100) AS total FROM source GROUP BY k) t JOIN estimate e USING (k)
		SQL
}

my (@lines, @targets);
for my $sampled (0, 1)
{
	my $name = $sampled ? 'through weight_column' : 'direct';
	my $r = medians(map { run($_, $sampled) } rounds());

	push @lines, [
		$name, percent($r->{shed}), percent($r->{count_error}, 2), percent($r->{sum_error}, 2),
		sprintf('%.3f', $r->{mean_z}), percent($r->{covered}) ];
	push @targets, [ "$name, count error", $r->{count_error}, '<=', 0.01 ],
	  [ "$name, sum error", $r->{sum_error}, '<=', 0.01 ],
	  [ "$name, groups' mean error in standard errors", abs $r->{mean_z}, '<=', 0.15 ],
	  [ "$name, distance of coverage from 95%", abs($r->{covered} - 0.95), '<=', 0.02 ];
}
table([ 'Rows', 'Shed', 'Count error', 'Sum error', "Groups' mean error, in standard errors", 'Within two standard errors' ], @lines);
target(@$_) for @targets;
