# The speed benchmarks' workload: (int, float8, timestamptz) into count, sum and max for 1,000 keys.
package Rollup;

use strict;
use warnings;

use Bench qw(:all);
use Carp qw(croak);
use Exporter qw(import);

our @EXPORT_OK = qw($COLUMNS rollup_of rows_query rollup_stream verify_rollup load_scripts pgbench);

our $COLUMNS = 'k int, v float8, at timestamptz';

sub rollup_of
{
	my ($source) = @_;

	return "SELECT k, count(*) AS n, sum(v) AS total, max(at) AS latest FROM $source GROUP BY k";
}

# A row's value follows from its key, so that any sum can be checked.
sub rows_query
{
	my ($rows, $offset) = @_;

	return 'SELECT k, k * 0.5::float8, now() FROM '
	  . "(SELECT (i * 7 + @{[ $offset // 0 ]}) % 1000 AS k FROM (SELECT generate_series(1, $rows) AS i) i) keys";
}

sub rollup_stream
{
	my ($options) = @_;

	sql("SELECT dsqos.create_stream('s', '$COLUMNS' @{[ $options ? qq{, $options} : '' ]})");
	sql("SELECT dsqos.create_view('rollup', '@{[ rollup_of('s') ]}'); SELECT dsqos.flush()");
	return;
}

sub verify_rollup
{
	my ($rows) = @_;

	verify('the rollup', sql('SELECT sum(n), bool_and(total = n * k * 0.5 AND latest IS NOT NULL) FROM rollup'), "$rows|t");
	return;
}

# The ways of loading the table "s": a name, a pgbench script, and the rows in a transaction.
sub load_scripts
{
	my $directory = scratch();
	my $key = '\set k random(0, 999)' . "\n";
	my @loads = (
		[ 'Text COPY', "COPY s FROM '$directory/text'", 10_000 ],
		[ 'Binary COPY', "COPY s FROM '$directory/binary' (FORMAT binary)", 10_000 ],
		[ '100-row INSERT', $key . 'INSERT INTO s ' . rows_query(100, ':k'), 100 ],
		[ '1-row INSERT', $key . 'INSERT INTO s VALUES (:k::int, :k::int * 0.5::float8, now())', 1 ]);

	sql("COPY (@{[ rows_query(10_000) ]}) TO '$directory/$_' (FORMAT $_)") for qw(text binary);
	for my $i (0 .. $#loads)
	{
		open my $file, '>', "$directory/load$i" or croak $!;
		print {$file} "$loads[$i][1];\n";
		close $file or croak $!;
		$loads[$i][1] = "$directory/load$i";
	}
	return map { { name => $_->[0], script => $_->[1], rows => $_->[2] } } @loads;
}

# Loads flat out from one connection, and returns the rows sent.
sub pgbench
{
	my ($load, $seconds) = @_;
	my $report = output_of(spawn(qw(pgbench -n -M prepared -T), $seconds, '-f', $load->{script}));

	return ($report =~ /actually processed: (\d+)/)[0] * $load->{rows};
}

1;
