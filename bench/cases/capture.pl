# What dsqos.capture() costs a table's writers, beside a PL/pgSQL trigger that does the same.
# The table has a primary key, and the worker keeps a rollup meanwhile.
use strict;
use warnings;

use Bench qw(:all);
use Rollup qw($COLUMNS rows_query);

my ($ROWS, $SINGLE_ROWS) = (200_000, 4_000);
my @WRITES = ('COPY', '1-row INSERT', 'UPDATE', 'DELETE');
my @SETUPS = (
	[ 'No capture' ],
	[ 'capture', q{SELECT dsqos.capture('s', 't')}, '1' ],
	[ 'capture, signed', q{SELECT dsqos.capture('s', 't', signed => true)}, 'dsqos_sign' ],
	[ 'A PL/pgSQL row trigger, inserts only', <<~'SQL', '1' ]);
	SELECT dsqos.create_stream('s', 'LIKE t', logged => true);
	CREATE FUNCTION send() RETURNS trigger LANGUAGE plpgsql
	AS 'BEGIN INSERT INTO s VALUES (NEW.*); RETURN NULL; END';
	CREATE TRIGGER send AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION send()
	SQL

# The writer's CPU time for each row, which leaves out its waits for the disk and the client.
sub cpu_us
{
	my ($rows, @statements) = @_;
	my $before_s = session_cpu_s();

	sql($_) for @statements;
	return 1e6 * (session_cpu_s() - $before_s) / $rows;
}

sub measure
{
	my (undef, $setup, $sign) = @_;
	my %cost;

	clean_slate();
	sql("CREATE TABLE t (id bigserial PRIMARY KEY, $COLUMNS)");
	sql("$setup; SELECT dsqos.create_view('v', 'SELECT k, sum($sign) AS n FROM s GROUP BY k')") if $setup;
	$cost{COPY} = cpu_us($ROWS, "COPY t (k, v, at) FROM '@{[ scratch() ]}/rows'");
	$cost{'1-row INSERT'} = cpu_us($SINGLE_ROWS, map { "EXECUTE one($_ % 1000)" } 1 .. $SINGLE_ROWS);
	$cost{UPDATE} = cpu_us($ROWS + $SINGLE_ROWS, 'UPDATE t SET v = v + 1');
	$cost{DELETE} = cpu_us($ROWS, "DELETE FROM t WHERE id <= $ROWS");
	verify('the rollup', sql('SELECT dsqos.flush(); SELECT sum(n) FROM v'), $SINGLE_ROWS + ($sign eq '1' ? $ROWS : 0))
	  if $setup;
	return \%cost;
}

start_server('dsqos.admission = off', 'synchronous_commit = off', 'autovacuum = off');
sql("COPY (@{[ rows_query($ROWS) ]}) TO '@{[ scratch() ]}/rows'");
sql("CREATE TABLE t ($COLUMNS); PREPARE one(int) AS INSERT INTO t (k, v, at) VALUES (\$1, 1, now())");

my @lines;
for my $setup (@SETUPS)
{
	my $cost = medians(map { measure(@$setup) } rounds());

	push @lines, [ $setup->[0], map { sprintf '%.1f us', $_ } @{$cost}{@WRITES} ];
}
table([ q{The writer's CPU time for a row}, @WRITES ], @lines);
