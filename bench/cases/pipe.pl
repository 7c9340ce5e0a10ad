# "dsqos pipe" against one connection's text COPY of the same rows, each from a file into the rollup.
# The clock stops when the last row shows in the result.
use strict;
use warnings;

use Bench qw(:all);
use Rollup qw(rows_query rollup_stream verify_rollup);

my $ROWS = 1_000_000;

start_server();
my $directory = scratch();

sql(<<~"SQL");
	CREATE TEMPORARY TABLE sent (k, v, at) AS @{[ rows_query($ROWS) ]};
	COPY sent TO '$directory/text';
	COPY (SELECT to_json(sent) FROM sent) TO '$directory/objects';
	COPY (SELECT array_to_json(array_agg(sent)) FROM (SELECT sent, row_number() OVER () - 1 AS i FROM sent) r
	      GROUP BY i / 100) TO '$directory/arrays'
	SQL

my @ways = (
	[ 'Text COPY', 'text', 'psql', '-Xq', '-c', 'COPY s FROM STDIN' ],
	[ 'dsqos pipe, an object a line', 'objects', $ENV{DSQOS}, 'pipe', 's' ],
	[ 'dsqos pipe, 100 objects a line', 'arrays', $ENV{DSQOS}, 'pipe', 's' ]);

sub run
{
	my ($name, $file, @command) = @_;

	clean_slate();
	rollup_stream();
	my @before = (server_cpu_s(), worker_cpu_s(), times);
	my $seconds = timed(
		sub {
			output_of(spawn('sh', '-c', 'exec "$@" <"$0"', "$directory/$file", @command));
			sql('SELECT dsqos.flush()');
		});
	my $client_s = (times)[2] + (times)[3] - $before[4] - $before[5];
	my $worker_s = worker_cpu_s() - $before[1];
	my $backend_s = server_cpu_s() - $before[0] - $worker_s;

	verify_rollup($ROWS);
	return { rate => $ROWS / $seconds, client_s => $client_s, backend_s => $backend_s, worker_s => $worker_s };
}

my %runs;
for (rounds(5))
{
	push @{ $runs{ $_->[0] } }, run(@{$_}) for @ways;
}
my @results = map { { name => $_->[0], %{ medians(@{ $runs{ $_->[0] } }) } } } @ways;

sub cells
{
	my ($result) = @_;

	return [ $result->{name}, sprintf('%.0f', $result->{rate}), sprintf('%.2f', $result->{rate} / $results[0]{rate}),
		map { sprintf '%.2f us', $result->{$_} * 1e6 / $ROWS } qw(client_s backend_s worker_s) ];
}

table([ 'Way', 'Rows/s', 'Against COPY', "Client's CPU a row", "Backend's", "Worker's" ], map { cells($_) } @results);
target('dsqos pipe against text COPY', $results[1]{rate} / $results[0]{rate}, '>=', 0.5);
