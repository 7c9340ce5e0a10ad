# Runs PgBouncer and Mosquitto for a test, on this machine only, until the test ends.
package Daemons;

use strict;
use warnings;

use Carp qw(croak);
use Exporter qw(import);
use IPC::Run;
use List::Util qw(first);
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;

our @EXPORT_OK = qw(find_program start_pgbouncer start_mosquitto wait_for_log kill_daemon);

my @daemons;

END
{
	local $? = $?;
	kill_daemon($_) for @daemons;
}

# Returns its path, or undef.  Debian keeps servers off an ordinary user's PATH.
sub find_program
{
	my ($name) = @_;

	return first { -x } map { "$_/$name" } split(/:/, $ENV{PATH}), '/usr/sbin';
}

sub wait_for_log
{
	my ($daemon, $pattern) = @_;

	$daemon->{process}->pump until $daemon->{log} =~ $pattern;
	return;
}

sub start_daemon
{
	my ($daemon, $ready, @command) = @_;

	$daemon->{log} = '';
	$daemon->{process} = IPC::Run::start(\@command, '<', \undef, '>&', \$daemon->{log},
		IPC::Run::timeout($PostgreSQL::Test::Utils::timeout_default));
	push @daemons, $daemon;
	eval { wait_for_log($daemon, $ready); 1 } or croak "$command[0] did not start: $daemon->{log}";
	return $daemon;
}

sub kill_daemon
{
	my ($daemon) = @_;
	my $process = delete $daemon->{process} or return;

	$process->signal('KILL');
	$process->finish;
	return;
}

# In transaction mode, for the node's databases and this user.  Each transaction gets the server
# connection that has been idle longest, with its session reset.  Returns a hash with the host and
# port of its socket; given that of one that was killed, it takes its place.
sub start_pgbouncer
{
	my ($node, $earlier) = @_;
	my $host = $earlier ? $earlier->{host} : PostgreSQL::Test::Utils::tempdir_short;
	my $user = $node->safe_psql('postgres', 'SELECT user');

	append_to_file("$host/users", qq("$user" ""\n)) if !$earlier;
	append_to_file("$host/ini", <<~"INI") if !$earlier;
		[databases]
		* = host=@{[ $node->host ]} port=@{[ $node->port ]}
		[pgbouncer]
		unix_socket_dir = $host
		listen_port = 6432
		auth_type = trust
		auth_file = $host/users
		pool_mode = transaction
		server_round_robin = 1
		server_reset_query_always = 1
		log_connections = 0
		log_disconnections = 0
		INI
	return start_daemon({ host => $host, port => 6432 }, qr/process up/, find_program('pgbouncer'), "$host/ini");
}

# Returns a hash with the host and port.  Its log has a line for each subscription.
sub start_mosquitto
{
	my $file = PostgreSQL::Test::Utils::tempdir . '/mosquitto.conf';
	my $port = PostgreSQL::Test::Cluster::get_free_port();

	append_to_file($file, <<~"CONF");
		listener $port 127.0.0.1
		allow_anonymous true
		max_queued_messages 0
		log_type error
		log_type information
		log_type subscribe
		CONF
	return start_daemon({ host => '127.0.0.1', port => $port }, qr/running/, find_program('mosquitto'), '-c', $file);
}

1;
