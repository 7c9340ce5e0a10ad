# What the tests of streams and of the worker share.
package Streams;

use strict;
use warnings;

use Exporter qw(import);
use Dsqos qw(sql session wait_for);
use Operator qw(configure);

our @EXPORT_OK = qw(configure_worker stop_worker hold_worker messages_of stats_of create_costly
  let_periods_pass stored_in);

# Changes settings, and returns once a new session sees them and the worker has had a turn since.
sub configure_worker
{
	my ($node, %settings) = @_;

	configure($node, "dsqos.$_", $settings{$_}) for sort keys %settings;
	$node->safe_psql('postgres', 'SELECT dsqos.start(); SELECT dsqos.start()');
	return;
}

# Terminates the worker as soon as it meets a condition on pg_stat_activity.
sub stop_worker
{
	my ($node, $condition) = @_;

	$condition //= 'true';
	$node->safe_psql('postgres', <<~"SQL");
		SET statement_timeout = '2 min';
		DO \$\$ BEGIN
		    LOOP
		        PERFORM pg_terminate_backend(pid, 60000) FROM pg_stat_activity
		        WHERE backend_type = 'dsqos worker' AND $condition;
		        EXIT WHEN FOUND;
		        PERFORM pg_stat_clear_snapshot(), pg_sleep(0.002);
		    END LOOP;
		END \$\$
		SQL
	return;
}

# Keeps the worker inside a batch of the stream "gate" until the session returned quits.
sub hold_worker
{
	my ($node) = @_;
	my $holder = session($node);

	$node->safe_psql('postgres', <<~'SQL');
		SET client_min_messages = error;
		CREATE OR REPLACE FUNCTION pass_gate() RETURNS void LANGUAGE plpgsql AS $$ BEGIN
		    WHILE NOT pg_try_advisory_xact_lock(1) LOOP PERFORM pg_sleep(0.005); END LOOP;
		END $$;
		SELECT dsqos.create_stream('gate', 'n int', batch_timeout => '5 min', if_not_exists => true);
		SELECT dsqos.create_action('gate_keeper', 'SELECT pass_gate() FROM gate', if_not_exists => true);
		SQL
	$holder->query_safe('SELECT pg_advisory_lock(1)');
	$node->safe_psql('postgres', 'INSERT INTO gate VALUES (1)');
	wait_for($node, <<~'SQL');
		SELECT count(*) = 1 FROM pg_stat_activity
		WHERE backend_type = 'dsqos worker' AND wait_event = 'PgSleep'
		SQL
	return $holder;
}

# The errors and warnings of a script, with their SQLSTATEs.
sub messages_of
{
	my ($node, $sql) = @_;
	my (undef, undef, $stderr) = $node->psql('postgres', "\\set VERBOSITY verbose\n$sql");

	return $stderr;
}

sub stats_of
{
	my ($node, $stream, $columns) = @_;

	return $node->safe_psql('postgres',
		"SELECT $columns FROM dsqos_stats WHERE stream = '$stream'::regclass");
}

# Waits for the worker to end so many control periods, which takes longer on a slow machine.
sub let_periods_pass
{
	my ($node, $periods) = @_;
	my $now = $node->safe_psql('postgres', 'SELECT now()');

	return wait_for($node, "SELECT count(*) >= $periods FROM dsqos_stats_history WHERE at > '$now'");
}

# Creates costly(k), which returns k after 200 microseconds of work on any machine.
sub create_costly
{
	my ($node) = @_;

	$node->safe_psql('postgres', <<~'SQL');
		CREATE FUNCTION costly(k int) RETURNS int LANGUAGE plpgsql AS $$
		DECLARE
		    done timestamptz := clock_timestamp() + interval '200 us';
		BEGIN
		    WHILE clock_timestamp() < done LOOP END LOOP;
		    RETURN k;
		END $$
		SQL
	return;
}

# The name of a query's table in dsqos_store, by default its results.
sub stored_in
{
	my ($query, $suffix) = @_;

	return sql(<<~"SQL");
		SELECT format('dsqos_store.query_%s_%s', id, '@{[ $suffix // 'results' ]}')
		FROM dsqos.query_names() WHERE name = '$query'
		SQL
}

1;
