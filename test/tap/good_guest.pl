# dsqos honours vacuum_truncate, and can be dropped under load.
use strict;
use warnings;

use IPC::Run;
use PostgreSQL::Test::Utils qw(append_to_file slurp_file);
use Test::More;
use Dsqos qw(start_node sql wait_for);
use Operator qw(configure error_of never_crashed);

my $node = start_node('main', conf => "autovacuum = off\n");

# Fills the streams alike, and returns those that are large when all but the first have been cut.
sub left_large
{
	my @streams = @_;

	for my $stream (@streams)
	{
		sql("INSERT INTO $stream SELECT generate_series(1, 60000); SELECT dsqos.flush()");
	}
	wait_for($node, "SELECT pg_relation_size('$_') < 2 ^ 20") for @streams[ 1 .. $#streams ];
	return join ' ', grep { sql("SELECT pg_relation_size('$_')") > 2**20 } @streams;
}

sql(<<"SQL") for qw(kept plain cut);
SELECT dsqos.create_stream('$_', 'n int', logged => true);
SELECT dsqos.create_view('${_}_total', 'SELECT count(*) FROM $_');
SQL
sql('ALTER TABLE kept SET (vacuum_truncate = off); ALTER TABLE cut SET (vacuum_truncate = on)');
is(left_large(qw(kept plain cut)), 'kept', "a table's vacuum_truncate is honoured");
SKIP:
{
	skip 'vacuum_truncate is a setting from PostgreSQL 18', 1 if sql('SHOW server_version_num') < 180_000;
	configure($node, 'vacuum_truncate', 'off');
	is(left_large(qw(plain cut)), 'plain', "so is the server's, unless the table overrides it");
}

# Producers write to the streams in both orders.  The advisory lock stops them between rounds.
my @scripts;
for my $order ([qw(plain cut)], [qw(cut plain)])
{
	push @scripts, $node->basedir . "/$order->[0].sql";
	append_to_file($scripts[-1], join '', "BEGIN;\nSELECT pg_advisory_xact_lock_shared(1);\n", (map { "INSERT INTO $_ VALUES (1);\n" } @$order), "COMMIT;\n");
}
my $load = IPC::Run::start([ qw(pgbench -n -c 4 -T 600), (map { "--file=$_" } @scripts), $node->connstr('postgres') ],
	'>' => '/dev/null', '2>' => '/dev/null');
for my $round (1 .. 4)
{
	my $drop = 'DROP EXTENSION dsqos CASCADE';
	my $before = sql('TABLE cut_total');

	wait_for($node, "SELECT count > $before FROM cut_total");
	is(error_of($node, $drop), 'no error', "$drop under load, round $round") or last;
	last if !is(sql(q{SELECT count(*) FROM pg_stat_activity WHERE query ~ '^(INSERT|BEGIN|COMMIT|SELECT pg_advisory)'}), 4, 'the producers go on');
	sql('CREATE EXTENSION dsqos');
	sql(q{BEGIN; SELECT pg_advisory_xact_lock(1); TRUNCATE plain, cut; SELECT dsqos.attach_stream('plain'), dsqos.attach_stream('cut'); COMMIT});
	sql("SELECT dsqos.create_view('${_}_total', 'SELECT count(*) FROM $_')") for qw(plain cut);
}
$load->kill_kill;
unlike(slurp_file($node->logfile), qr/deadlock detected/, 'nobody met a deadlock');
never_crashed($node);

done_testing();
