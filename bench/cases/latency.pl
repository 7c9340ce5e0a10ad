# From a row's commit until its producer can see it in the view, at 50 rows a second.
use strict;
use warnings;

use Bench qw(:all);
use Rollup qw(rollup_stream verify_rollup);

my $ROWS = 300;

# The clock starts before the commit, and the reader polls without a pause, on the other core.
sub run
{
	clean_slate();
	rollup_stream();
	sql(<<~"SQL");
		CREATE UNLOGGED TABLE delays (ms float8);
		DO \$\$ DECLARE started timestamptz; delays float8[]; BEGIN
		    FOR i IN 1 .. $ROWS LOOP
		        PERFORM pg_sleep(0.02);
		        INSERT INTO s VALUES (2, 1, now());
		        started := clock_timestamp();
		        COMMIT;
		        WHILE NOT EXISTS (SELECT FROM rollup WHERE k = 2 AND n >= i) LOOP END LOOP;
		        delays := delays || 1000 * extract(epoch FROM clock_timestamp() - started)::float8;
		    END LOOP;
		    INSERT INTO delays SELECT unnest(delays);
		END \$\$
		SQL
	verify_rollup($ROWS);
	return row('SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY ms) AS p50, '
		  . 'percentile_cont(0.99) WITHIN GROUP (ORDER BY ms) AS p99 FROM delays');
}

start_server('statement_timeout = 1min');
my $result = medians(map { run() } rounds());
target('median latency, ms', $result->{p50}, '<=', 2);
target('99th percentile, ms', $result->{p99}, '<=', 10);
