# A database that dsqos 0.1.0 filled, and what must hold of it ever after.
# test/released/0.1.0/fill.sql says what is in it, and defines send() and wrong_results().
package Upgrade;

use strict;
use warnings;

use Carp qw(croak);
use Exporter qw(import);
use File::Copy qw(copy);
use IPC::Run;
use PostgreSQL::Test::Utils qw(append_to_file run_command slurp_file);
use Test::More;
use Dsqos qw(start_node sql wait_for);
use Operator qw(never_crashed);

our @EXPORT_OK = qw(offer_version start_released start_restored check_stored check_update check_mending
  check_functions);

my $KEPT = 'test/released/0.1.0';
my $CONF = "dsqos.controller = off\ndsqos.admission = off\ntimezone = UTC\nclient_min_messages = error\n";
my $ROLES = 'CREATE ROLE keeper SUPERUSER; CREATE ROLE analyst;';

# The functions that a user may have closed to PUBLIC and opened to one role.
my @GUARDED = qw(create_stream attach_stream alter_stream drop_stream pause resume flush start retry discard
  create_action create_view alter_query drop_query backfill profile reset_stats negotiate reserve release
  histogram health);
my $GUARDED = "pg_proc WHERE pronamespace = 'dsqos'::regnamespace AND proname = ANY ('{"
  . join(',', @GUARDED) . "}')";

# Lets CREATE EXTENSION install a released version.  Another test may be reading the script.
sub offer_version
{
	my ($node, $version) = @_;
	my $path = $node->config_data('--sharedir') . "/extension/dsqos--$version.sql";

	copy("test/released/dsqos--$version.sql", "$path.$$") or croak "cannot copy $version: $!";
	rename "$path.$$", $path or croak "cannot install $version: $!";
	return;
}

# A server on which the real 0.1.0 has run fill.sql.
sub start_released
{
	local $ENV{DSQOS_OLD_BINDIR} = $ENV{DSQOS_RELEASED_BINDIR} // croak 'dsqos 0.1.0 is not built';
	my $node = start_node('released', old => 1, preload => 1, extension => 0, conf => $CONF);

	sql($ROLES . slurp_file("$KEPT/fill.sql"));
	return $node;
}

# A server with today's library that has restored 0.1.0's dump, into the catalog of a version if given.
sub start_restored
{
	my ($version) = @_;
	my $node = start_node('restored', preload => 1, extension => 0, conf => $CONF);

	sql($ROLES);
	if ($version)
	{
		offer_version($node, $version);
		sql("SET ROLE keeper; CREATE EXTENSION dsqos VERSION '$version'");
	}
	sql(slurp_file("$KEPT/dump.sql"));
	return $node;
}

sub check_results
{
	my ($database, $when) = @_;

	sql('SELECT dsqos.flush()', $database);
	return is(sql('SELECT wrong_results()', $database), '', "results equal plain SQL $when");
}

sub send_more
{
	my ($database) = @_;

	sql("SELECT dsqos.start();\n" . "SELECT send();\n" x 2, $database);
	return;
}

# All that fill.sql left is there, and goes on working.
sub check_stored
{
	my ($node, $database, $when) = @_;

	sql('SELECT dsqos.start()', $database);
	check_results($database, $when);
	is(sql('TABLE noted.definitions EXCEPT TABLE watch.definitions', $database),
		'', "options, queries, dead letters and the reservation are as 0.1.0 showed them $when");
	is( sql(q{SELECT DISTINCT split_part(line, ' ', 1) FROM noted.definitions ORDER BY 1}, $database),
		"dead\nfailed\nquery\nreservation\nstream",
		'and it showed some of each');
	is(sql(<<~'SQL', $database), "paused_logged|t\npaused_unlogged|t\nunread|t", "rows still wait $when");
		SELECT stream::text, backlog >= 12 FROM watch.dsqos_stats WHERE backlog > 0 ORDER BY 1
		SQL
	is(sql(<<~'SQL', $database), "dead_letters\nfailed_queries\nunread_streams", "health() finds the faults $when");
		SELECT DISTINCT name FROM watch.health
		WHERE NOT ok AND name IN ('worker', 'dead_letters', 'failed_queries', 'unread_streams', 'arrival_index')
		ORDER BY 1
		SQL

	my ($status, undef, $errors) = $node->psql($database, <<~'SQL');
		SELECT format('TABLE %I.%I', schemaname, viewname) FROM pg_views WHERE viewname ^@ 'dsqos_' \gexec
		SQL
	is("$status$errors", '0', "each dsqos_* view, and a user's view over it, can be read $when");
	return;
}

# Calls the functions with all of 0.1.0's arguments by position, and leaves nothing behind.
sub check_functions
{
	my ($database, $when) = @_;
	my $options = q{'00:00:07', 0.5, 2, 'drop', 'fresh', 'w', '00:00:09', 777, 'error', '{id}', 'w', 0.125, NULL,
		'00:00:03', 0.75, 0.25, 0.375, 'geometric'};
	my $shown = $options =~ s/NULL|['\s]//gr =~ tr/,/|/r;
	my $options_of = sub {
		return sql(<<~"SQL", $database);
			SELECT deadline, max_loss, priority, on_miss, channel, weight_column, batch_timeout, max_backlog,
			       on_full, update_key, update_column, update_change, update_delta, update_interval,
			       min_frequency, loss_step, frequency_step, step_mode
			FROM dsqos_streams WHERE stream::text IN ($_[0])
			SQL
	};

	sql(<<~"SQL", $database);
		SELECT dsqos.create_stream('created', 'id int, w float8', true, $options, true);
		CREATE TABLE attached (id int, w float8);
		SELECT dsqos.attach_stream('attached', $options, true);
		SELECT dsqos.create_stream('altered', 'id int, w float8', update_column => 'w', update_delta => 1);
		SELECT dsqos.alter_stream('altered', $options, '{update_delta}');
		SQL
	is($options_of->(q{'created', 'attached', 'altered'}),
		join("\n", ($shown) x 3), "streams take their options by position $when");

	sql(<<~'SQL', $database);
		SELECT dsqos.create_stream('fresh', 'id int, at timestamptz');
		CREATE TABLE fresh_pairs (id int);
		SELECT dsqos.create_view('fresh_last', 'SELECT sum(id) FROM fresh', NULL, 5, NULL, NULL, true);
		SELECT dsqos.create_view('fresh_kept', 'SELECT id, at FROM fresh', NULL, NULL, '1 day', 'at', true);
		SELECT dsqos.create_view('fresh_mean', 'SELECT avg(id::numeric) FROM fresh', '1 h', NULL, NULL, NULL, true);
		SELECT dsqos.create_action('fresh_pairs',
		    'INSERT INTO fresh_pairs SELECT a.id FROM fresh a JOIN fresh b ON a.id = b.id + 1', '1 h', NULL, true);
		SELECT dsqos.alter_query('fresh_last', 'SELECT sum(id * 2) FROM fresh', 'reset', 'keeper', NULL, 3, NULL, NULL, NULL);
		SELECT dsqos.alter_query('fresh_kept', NULL, 'keep', NULL, NULL, NULL, '3 days', 'at', '{window_rows}');
		SELECT dsqos.pause('fresh');
		INSERT INTO fresh SELECT id, now() - id * interval '20 h' FROM generate_series(1, 9) id;
		SELECT dsqos.resume('fresh');
		SELECT dsqos.flush('fresh', '3 min');
		SELECT dsqos.backfill('fresh_mean', 'SELECT 55, now()', 'fresh');
		SELECT dsqos.profile('fresh_mean'), dsqos.histogram('fresh', 'id', 4);
		SELECT dsqos.negotiate('fresh', 1, '1 s', false), dsqos.reserve('fresh', 1, '1 s', false);
		SELECT dsqos.release('fresh'), dsqos.retry('fresh_mean'), dsqos.discard('fresh', 'fresh_mean');
		SQL
	is(sql(<<~'SQL', $database), '48|3|t|8', "new queries take theirs, and run, $when");
		SELECT (TABLE fresh_last), (SELECT count(*) FROM fresh_kept), (TABLE fresh_mean) = 10,
		       (SELECT count(*) FROM fresh_pairs)
		SQL

	sql(<<~'SQL', $database);
		SELECT dsqos.drop_query('fresh_last', true), dsqos.drop_query('fresh_pairs', true);
		SELECT dsqos.drop_stream('fresh'::regclass, true, true), dsqos.drop_stream('created'::text, false, true);
		DROP TABLE attached, altered, fresh_pairs;
		SQL
	is( sql(q{SELECT count(*) FROM (TABLE watch.definitions EXCEPT TABLE noted.definitions) d
			WHERE line ~ '^(stream|query) '}, $database),
		0, "and all can be dropped $when");

	send_more($database);
	check_results($database, "with more rows $when");
	return;
}

# Mends, alters and drops what 0.1.0 made.  check_stored no longer holds afterwards.
sub check_mending
{
	my ($node, $database, $when) = @_;

	sql('ALTER TABLE accepted DROP CONSTRAINT picky; GRANT INSERT ON audited TO analyst', $database);
	is(sql(<<~'SQL', $database), 't|t', "retry runs the dead letters $when");
		SELECT count(*) FILTER (WHERE query = 'accept') AS accept, count(*) FILTER (WHERE query = 'audit') AS audit
		FROM dsqos_dead_letters \gset
		SELECT dsqos.retry('accept') = :accept, dsqos.retry('audit') = :audit
		SQL
	is(sql(q{SELECT dsqos.discard('heard'), dsqos.release('booked')}, $database),
		'2|t', "bad payloads and the reservation can be let go $when");

	sql(<<~'SQL', $database);
		UPDATE margin SET extra = 1;
		SELECT dsqos.retry('quotients'), dsqos.resume('paused_logged'), dsqos.resume('paused_unlogged');
		SELECT dsqos.alter_stream('events', priority => 2);

		-- A query that is given its own SELECT again keeps its results and windows.
		SELECT dsqos.alter_query(name, sql) FROM dsqos_queries WHERE name ~ '^(all|timed|last|near|long)_';

		INSERT INTO plain.booked VALUES (-1);
		SELECT dsqos.backfill('bookings', 'SELECT -1');

		UPDATE horizon SET retain = '1 day';
		SELECT dsqos.alter_query(name, retain => '1 day') FROM dsqos_queries WHERE retain_column IS NOT NULL;
		SQL
	wait_for($node, <<~'SQL', 't', $database);
		SELECT min(at) > now() FROM (SELECT at FROM retained_by_key UNION ALL SELECT at FROM retained_by_column) r
		SQL
	send_more($database);
	check_results($database, "once queries are mended and altered $when");
	is( sql(q{SELECT (SELECT count(*) FROM dsqos_dead_letters), sum(backlog) FROM dsqos_stats
			WHERE stream::text <> 'unread'}, $database),
		'0|0', 'and no row is dead or waiting');

	my $sets = q{SELECT count(*) FROM pg_tables WHERE schemaname = 'dsqos_store' AND tablename ~ '_values_'};

	is(sql($sets, $database), 0, "kept distinct counts stay as they were stored $when");
	sql(<<~'SQL', $database);
		BEGIN;
		SELECT dsqos.alter_query('long_values', results => 'reset');
		SELECT dsqos.backfill('long_values', 'TABLE plain.events');
		COMMIT
		SQL
	is( sql($sets, $database),
		sql(q{SELECT count(*) FROM pg_extension WHERE extname = 'dsqos' AND extversion <> '0.1.0'}, $database),
		'and a reset gives one its table of values, once the extension is updated');
	send_more($database);
	check_results($database, "after that reset $when");

	sql(<<~'SQL', $database);
		DROP VIEW job_fates, paused_fates, unread_ids;
		SELECT array_agg(stream::text) AS streams FROM dsqos_streams \gset
		SELECT format('SELECT dsqos.drop_stream(%L::text, true)', unnest(:'streams'::text[])) \gexec
		SQL
	is(sql(<<~'SQL', $database), '', "dropping the streams leaves nothing of their queries $when");
		SELECT name FROM dsqos_queries UNION ALL
		SELECT relname FROM pg_class WHERE relnamespace = 'dsqos_store'::regnamespace AND relname ^@ 'query_'
		SQL
	return;
}

sub check_grants
{
	my ($database, $when) = @_;

	return is(sql(<<~"SQL", $database), join("\n", map { "$_|t|f" } sort @GUARDED), "grants hold $when");
		SELECT proname, every(has_function_privilege('analyst', oid, 'EXECUTE')),
		       bool_or(has_function_privilege('public', oid, 'EXECUTE'))
		FROM $GUARDED GROUP BY 1 ORDER BY 1
		SQL
}

# Runs ALTER EXTENSION UPDATE, once rolled back and once for good, among sessions that write and read.
sub update_under_load
{
	my ($node) = @_;
	my ($writer, $reader) = map { $node->basedir . "/$_.sql" } qw(writer reader);
	my $output = '';

	append_to_file($writer, "SELECT send();\n");
	append_to_file($reader, "TABLE $_;\n") for qw(watch.dsqos_stats watch.health watch.dsqos_queries timed_groups);
	my @loads = map {
		IPC::Run::start(
			[ qw(pgbench -n -M prepared -c 2 -R 20 -T 100000 -f), $_, $node->connstr('postgres') ],
			'>' => '/dev/null',
			'2>' => sub { $output .= $_[0] })
	} $writer, $reader;

	for my $step ('BEGIN; ALTER EXTENSION dsqos UPDATE; ROLLBACK', 'ALTER EXTENSION dsqos UPDATE', 'SELECT')
	{
		my $sent = sql('TABLE sent');

		wait_for($node, "SELECT count > $sent + 60 FROM all_total");
		sql($step);
	}
	for my $load (@loads)
	{
		$load->signal('TERM');
		$load->finish;
	}
	wait_for($node, q{SELECT count(*) = 0 FROM pg_stat_activity WHERE query ^@ 'SELECT send()'});
	is($output, '', 'no writer or reader meets an error during the update');
	return;
}

# Takes a server that has today's library and 0.1.0's catalog through the update.
sub check_update
{
	my ($node) = @_;
	my $versions = q{SELECT installed_version, installed_version = default_version
		FROM pg_available_extensions WHERE name = 'dsqos'};

	is(sql($versions), '0.1.0|f', 'the library is newer than the catalog');
	check_stored($node, 'postgres', 'before the update');
	check_functions('postgres', 'before the update');

	sql('CREATE DATABASE never_updated TEMPLATE postgres');
	check_mending($node, 'never_updated', 'before the update');

	sql(<<~"SQL");
		SELECT format('REVOKE ALL ON FUNCTION %s FROM PUBLIC', oid::regprocedure),
		       format('GRANT EXECUTE ON FUNCTION %s TO analyst', oid::regprocedure)
		FROM $GUARDED \\gexec
		SELECT dsqos.start();
		SQL
	update_under_load($node);
	like(sql($versions), qr/\|t$/, 'the catalog is up to date');
	check_stored($node, 'postgres', 'after the update');
	check_grants('postgres', 'after the update');
	check_functions('postgres', 'after the update');

	# pg_dump omits a grant that an upgrade script has made the extension's own.
	my ($dump, $errors) = run_command([ 'pg_dump', $node->connstr('postgres') ]);
	is($errors, '', 'the updated database can be dumped');
	sql('CREATE DATABASE copied');
	sql($dump, 'copied');
	check_grants('copied', 'in a dump of the updated database');
	send_more('copied');
	check_stored($node, 'copied', 'in a dump of the updated database');

	check_mending($node, 'postgres', 'after the update');
	never_crashed($node);
	return;
}

1;
