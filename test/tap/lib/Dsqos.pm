# What the TAP tests and the benchmarks share.  scripts/with-install puts this
# module and PostgreSQL's own on PERL5LIB.
package Dsqos;

use strict;
use warnings;

use Carp qw(croak);
use Exporter qw(import);
use PostgreSQL::Test::Cluster;

our @EXPORT_OK = qw(start_node use_node sql differences create_database session wait_for with_enough_time
  has_extension client);

my $first_node;

# Starts a server whose database "postgres" has the extension.  Options:
#   preload => 1         put dsqos in shared_preload_libraries
#   conf => TEXT         more lines for postgresql.conf
#   init => [ARGUMENTS]  passed to the node's init, such as allows_streaming => 1
#   old => 1             run the earlier version in $DSQOS_OLD_BINDIR
#   extension => 0       do not create the extension
sub start_node
{
	my ($name, %options) = @_;
	my @location = $options{old} ? (install_path => "$ENV{DSQOS_OLD_BINDIR}/..") : ();
	my $node = PostgreSQL::Test::Cluster->new($name // 'main', @location);

	$node->init(@{ $options{init} // [] });
	$node->append_conf('postgresql.conf', <<~'CONF');
		max_prepared_transactions = 20
		max_worker_processes = 32
		max_connections = 100
		shared_buffers = 128MB
		log_statement = none
		CONF
	$node->append_conf('postgresql.conf', 'shared_preload_libraries = dsqos') if $options{preload};
	$node->append_conf('postgresql.conf', $options{conf}) if $options{conf};
	$node->start;
	$first_node //= $node;
	$node->safe_psql('postgres', 'CREATE EXTENSION dsqos') if $options{extension} // 1;
	return $node;
}

# Makes sql() use another node, as after a failover.
sub use_node
{
	($first_node) = @_;
	return;
}

# Runs a script on the first node that was started, and dies if it fails.  Returns the
# output from its first line with a value, since a call of a void function prints none.
sub sql
{
	my ($script, $database) = @_;

	return $first_node->safe_psql($database // 'postgres', $script) =~ s/\A(?:\|*\n)+//r;
}

# A query for the number of rows by which the results of two queries differ.
sub differences
{
	my ($got, $expected) = @_;

	return <<~"SQL";
		WITH got AS ($got), expected AS ($expected)
		SELECT count(*) FROM ((TABLE got EXCEPT ALL TABLE expected) UNION ALL
		                      (TABLE expected EXCEPT ALL TABLE got)) d
		SQL
}

# Creates another database that has the extension.
sub create_database
{
	my ($node, $name) = @_;

	$node->safe_psql('postgres', qq{CREATE DATABASE "$name"});
	$node->safe_psql($name, 'CREATE EXTENSION dsqos');
	return $name;
}

# A psql that stays connected and outlives errors: a PostgreSQL::Test::BackgroundPsql,
# with query, query_safe, query_until and quit.
sub session
{
	my ($node, $database) = @_;
	my $session = $node->background_psql($database // 'postgres', on_error_stop => 0);

	$session->set_query_timer_restart;
	return $session;
}

# Waits until a query gives the expected text, "t" by default, and dies if it never does.
sub wait_for
{
	my ($node, $sql, $expected, $database) = @_;

	$node->poll_query_until($database // 'postgres', $sql, $expected // 't')
	  or croak "timed out waiting for: $sql";
	return;
}

# For steps that must fit in a span of time, such as reading a window before it slides.  Calls
# the function with 2 seconds, then 4 and so on, until it returns something, and returns that.
# It should return nothing only if it was too slow to judge, never because of what it saw.
sub with_enough_time
{
	my ($attempt) = @_;

	for my $seconds (2, 4, 8, 16, 32)
	{
		my @results = $attempt->($seconds);

		return @results if @results;
	}
	croak 'no span of time was enough';
}

sub has_extension
{
	my ($node, $name) = @_;

	return $node->safe_psql('postgres',
		"SELECT count(*) FROM pg_available_extensions WHERE name = '$name'");
}

# The path of the dsqos program.
sub client
{
	return $ENV{DSQOS} // croak 'DSQOS is not set: run this through make';
}

1;
