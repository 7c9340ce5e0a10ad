# What an operator does to a server and looks at, for the tests of failures.
# Each function takes the node first, and a database last, "postgres" by default.
package Operator;

use strict;
use warnings;

use Exporter qw(import);
use PostgreSQL::Test::Utils qw(slurp_file);
use Test::More;
use Dsqos qw(wait_for);

our @EXPORT_OK = qw(error_of configure worker_pid worker_memory_mb finding wait_for_finding
  never_crashed);

# The SQLSTATE, message, detail and hint of the first error, or "no error".
sub error_of
{
	my ($node, $sql, $database) = @_;
	my ($status, undef, $errors) = $node->psql($database // 'postgres', "\\set VERBOSITY verbose\n$sql");

	return $status ? $errors =~ s/\A.*?ERROR:\s+//sr : 'no error';
}

# Returns once the postmaster has told its children.
sub configure
{
	my ($node, $name, $value) = @_;

	$node->safe_psql('postgres',
		"LOAD 'dsqos'; ALTER SYSTEM SET $name = '$value'; SELECT pg_reload_conf()");
	wait_for($node, "SHOW $name", $value);
	return;
}

# Waits for the database's first worker to be running.
sub worker_pid
{
	my ($node, $database) = @_;
	my $sql = 'SELECT pid FROM dsqos_stats_controller WHERE worker = 0';
	my $pid;

	wait_for($node, "SELECT EXISTS ($sql)", 't', $database)
	  until $pid = $node->safe_psql($database // 'postgres', $sql);
	return $pid;
}

# A process's own memory, without the shared buffers that it has touched.
sub worker_memory_mb
{
	my ($pid) = @_;

	return (slurp_file("/proc/$pid/status") =~ /RssAnon:\s+(\d+)/)[0] / 1024;
}

# What a health check says is wrong and what to do, or "ok".
sub finding
{
	my ($node, $check, $database) = @_;

	return $node->safe_psql($database // 'postgres',
		"SELECT CASE WHEN ok THEN 'ok' ELSE detail || ' / ' || hint END FROM dsqos.health() WHERE name = '$check'"
	);
}

sub wait_for_finding
{
	my ($node, $check) = @_;
	my $text;

	wait_for($node, "SELECT NOT ok FROM dsqos.health() WHERE name = '$check'")
	  while ($text = finding($node, $check)) eq 'ok';
	return $text;
}

sub never_crashed
{
	my ($node) = @_;
	my @lines = grep { /terminated by signal|PANIC|TRAP|WARNING.*(?:leak|not closed|still active|own a lock)/ }
	  split /\n/, slurp_file($node->logfile);

	return is("@lines", '', 'no process crashed or leaked a resource');
}

1;
