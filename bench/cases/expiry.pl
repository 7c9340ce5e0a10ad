# A day of five million distinct visitors falls due while today's rows arrive.
use strict;
use warnings;

use Bench qw(:all);
use Neighbour qw(start_neighbour finish_neighbour results_table);

my $VISITORS = 5_000_000;
my $RUN_S = 40;

start_server();
sql(<<~"SQL");
	SELECT dsqos.create_stream('visits', 'n bigint, k int, sent timestamptz');
	SELECT dsqos.create_view('daily', \$\$
	    SELECT date_trunc('day', sent) AS day, count(DISTINCT n) AS visitors FROM visits GROUP BY 1\$\$,
	    retain => '30 days', retain_column => 'day');
	INSERT INTO visits SELECT i, 1, now() - interval '7 days' FROM generate_series(1, $VISITORS) i;
	SELECT dsqos.flush(timeout => '10 min')
	SQL
verify('the old day', sql('SELECT visitors FROM daily'), $VISITORS);
my $table = results_table('daily') =~ s/results$/values_2/r;
my $deleted = "(SELECT n_tup_del FROM pg_stat_all_tables WHERE relid = '$table'::regclass)";

sql("SELECT dsqos.alter_query('daily', retain => clock_timestamp() + '3 s' - date_trunc('day', now() - interval '7 days'))");
my $neighbour = start_neighbour($RUN_S);
my $today = start_replay('visits', '--rate', 2000, '--duration', $RUN_S);


# Each new group deletes a row too, which is no value.
wait_until("$deleted > 10");
my $removal_s = timed(
	sub {
		verify('the old day while it is removed', sql("SELECT count(*) FROM daily WHERE day < now() - interval '2 days'"), 0);
		wait_until("$deleted >= $VISITORS");
	});
my $sent = finish_replay($today)->{sent};

finish_neighbour($neighbour);
sql('SELECT dsqos.flush()');
verify("today's visitors", sql('SELECT sum(visitors) FROM daily'), $sent);
verify('the values stored', sql("SELECT count(value) FROM $table"), $sent);
printf "%d values were removed in %.0f s\n", $VISITORS, $removal_s;
target("the removal's share of the neighbour's run", (3 + $removal_s) / $RUN_S, '<=', 1);
