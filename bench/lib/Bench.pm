# What the benchmarks share: a server, a session on it, load, and reporting.
package Bench;

use strict;
use warnings;

use Carp qw(croak);
use Exporter qw(import);
use File::Temp qw(tempdir);
use IPC::Open2 qw(open2);
use List::Util qw(max sum);
use POSIX qw(sysconf _SC_CLK_TCK);
use Time::HiRes qw(sleep time);

our @EXPORT_OK = qw(
  start_server scratch sql row configure clean_slate wait_until timed spawn output_of
  start_replay finish_replay costly_stream capacity replace_worker worker_memory_mb worker_cpu_s
  session_cpu_s server_cpu_s median medians rounds table target verify percent);
our %EXPORT_TAGS = (all => \@EXPORT_OK);

my ($directory, $from_psql, $to_psql, $psql);

# How often each measurement is repeated for its median.
sub rounds
{
	my ($usual) = @_;

	return 1 .. ($ENV{ROUNDS} // $usual // 3);
}

sub scratch
{
	return $directory;
}

# Starts a server with its defaults but for memory and WAL size, and these further lines.
sub start_server
{
	my (@conf) = @_;

	$directory = tempdir(CLEANUP => 1);
	output_of(spawn('initdb', '-N', '-A', 'trust', '-U', 'postgres', "$directory/data"));
	open my $file, '>>', "$directory/data/postgresql.conf" or croak $!;
	print {$file} map { "$_\n" } "unix_socket_directories = '$directory'", "listen_addresses = ''",
	  'shared_preload_libraries = dsqos', 'shared_buffers = 2GB', 'max_wal_size = 16GB',
	  'checkpoint_timeout = 1h', 'client_min_messages = error', @conf;
	close $file or croak $!;
	output_of(spawn('pg_ctl', '-D', "$directory/data", '-l', "$directory/log", '-w', 'start'));

	@ENV{qw(PGHOST PGUSER PGDATABASE)} = ($directory, 'postgres', 'postgres');    ## no critic
	$psql = open2($from_psql, $to_psql, qw(psql -XqAt -v ON_ERROR_STOP=1));
	STDOUT->autoflush(1);
	sql('CREATE EXTENSION dsqos');
	clean_slate();
	return;
}

END
{
	local $? = $?;
	system 'pg_ctl', '-s', '-D', "$directory/data", '-m', 'immediate', 'stop' if $psql;
}

# Runs statements, each in a transaction of its own, and returns what they print.
sub sql
{
	my ($text) = @_;
	my $output = '';

	print {$to_psql} "$text;\n\\echo <done>\n";
	while (my $line = <$from_psql>)
	{
		return $output =~ s/^\n+|\n+$//gr if $line eq "<done>\n";
		$output .= $line;
	}
	croak "failed: $text";
}

# A one-row query's result, by column name.
sub row
{
	my ($query) = @_;

	return { map { split /\|/, $_, 2 } split /\n/,
		sql("SELECT key, coalesce(value, '0') FROM ($query) r, json_each_text(to_json(r))") };
}

# Sets dsqos.* settings, and the rest of them back to their defaults.
sub configure
{
	my (%settings) = @_;

	sql('ALTER SYSTEM RESET ALL');
	sql("ALTER SYSTEM SET dsqos.$_ = '$settings{$_}'") for sort keys %settings;
	sql('SELECT pg_reload_conf()');
	return;
}

# Everything that a benchmark creates is in the schema "bench".
sub clean_slate
{
	sql(<<~'SQL');
		DROP SCHEMA IF EXISTS bench CASCADE;
		CREATE SCHEMA bench;
		ALTER DATABASE postgres SET search_path = bench, public;
		SET search_path = bench, public
		SQL
	return;
}

# Returns whether the condition came true in time.
sub wait_until
{
	my ($condition, $seconds) = @_;
	my $give_up = time + ($seconds // 120);

	until (sql("SELECT $condition") eq 't')
	{
		croak "timed out waiting for: $condition" if time > $give_up && !defined $seconds;
		return 0 if time > $give_up;
		sleep 0.02;
	}
	return 1;
}

sub timed
{
	my ($work) = @_;
	my $started = time;

	ref $work ? $work->() : sql($work);
	return time - $started;
}

sub spawn
{
	my (@command) = @_;

	open my $output, '-|', @command or croak "cannot run $command[0]: $!";    ## no critic
	return $output;
}

sub output_of
{
	my ($process) = @_;
	my $text = do { local $/ = undef; <$process> };

	close $process or croak "a command failed:\n$text";
	return $text;
}

# Sends load to a stream that has the columns of costly_stream().
sub start_replay
{
	my ($stream, @options) = @_;

	return spawn('sh', '-c', 'exec "$@" 2>&1', 'sh', $ENV{DSQOS}, 'replay', $stream, '--quiet',
		qw(--sequence-column n --key-column k --sent-column sent), @options);
}

# Waits for it, and returns its summary: sent, rate, lag_max_ms and so on.
sub finish_replay
{
	my ($replay) = @_;

	return { output_of($replay) =~ /\b([a-z_]+)=([\d.]+)/g };
}

# A stream whose action hashes 14 kB for each row, times the factor in the table "cost".  The
# table "results" gets, for each of the producer's commits, how many rows were done and when.
sub costly_stream
{
	my ($name, $options) = @_;

	sql(<<~"SQL");
		CREATE TABLE IF NOT EXISTS cost AS SELECT repeat('x', 14000) AS filler;
		CREATE UNLOGGED TABLE IF NOT EXISTS results
		    (stream text, sent timestamptz, rows bigint, weight float8, digest text, done timestamptz);
		SELECT dsqos.create_stream('$name', 'n bigint, k int, sent timestamptz' @{[ $options ? ", $options" : '' ]});
		SELECT dsqos.create_action('${name}_work', \$\$
		    INSERT INTO results SELECT '$name', *, clock_timestamp() FROM (
		        SELECT sent, count(*), sum(dsqos.weight()),
		               max(md5((SELECT filler || '' FROM cost) || n) COLLATE "C") AS digest
		        FROM $name GROUP BY sent) g
		    ORDER BY digest\$\$)
		SQL
	return;
}

# The best rate, in rows a second, of draining a backlog of costly_stream() with no controller.
sub capacity
{
	my $rows = 50_000;

	configure(controller => 'off');
	costly_stream('gauge');
	my $best = max map {
		sql("SELECT dsqos.pause('gauge'); INSERT INTO gauge SELECT i, 1, now() FROM generate_series(1, $rows) i");
		$rows / timed("SELECT dsqos.resume('gauge'); SELECT dsqos.flush()");
	} 1 .. 4;
	clean_slate();
	configure();
	printf "capacity: %.0f rows/s, %.1f us a row\n", $best, 1e6 / $best;
	return $best;
}

# A worker keeps memory that it once needed, so a measure of memory starts with a new one.
sub replace_worker
{
	sql('SELECT dsqos.start()');
	my $pid = sql('SELECT pid FROM dsqos_stats_controller');

	sql("SELECT pg_terminate_backend($pid)");
	wait_until("count(*) = 1 FROM dsqos_stats_controller WHERE pid <> $pid");
	return;
}

# Returns nothing if the process has ended.
sub process_file
{
	my ($pid, $name) = @_;

	open my $file, '<', "/proc/$pid/$name" or return;
	my $text = do { local $/ = undef; <$file> };
	close $file or return;
	return $text;
}

sub worker_file
{
	my ($name) = @_;

	return process_file(sql('SELECT pid FROM dsqos_stats_controller WHERE worker = 0'), $name) // croak 'no worker is running';
}

# The worker's own memory: shared buffers that it has touched do not count.
sub worker_memory_mb
{
	return (worker_file('status') =~ /RssAnon:\s+(\d+)/)[0] / 1024;
}

sub worker_cpu_s
{
	return (worker_file('schedstat') =~ /(\d+)/)[0] / 1e9;
}

# The CPU time of the backend that runs sql().
sub session_cpu_s
{
	return (process_file(sql('SELECT pg_backend_pid()'), 'schedstat') =~ /(\d+)/)[0] / 1e9;
}

# The CPU time of all the postmaster's children, with those that have ended, such as autovacuum's.
sub server_cpu_s
{
	my $postmaster = sql("SELECT split_part(pg_read_file('postmaster.pid'), E'\\n', 1)");
	my $ended_ticks = sub { return sum((split ' ', process_file($postmaster, 'stat') =~ s/.*\)//sr)[ 13, 14 ]) };
	my ($ticks, $running_ns);

	# A child that ends meanwhile would count twice, or not at all.
	do
	{
		$ticks = $ended_ticks->();
		$running_ns = sum map { (process_file($_, 'schedstat') // '') =~ /(\d+)/ } split ' ',
		  output_of(spawn('pgrep', '-P', $postmaster));
	} while ($ticks != $ended_ticks->());
	return $running_ns / 1e9 + $ticks / sysconf(_SC_CLK_TCK);
}

sub median
{
	my (@values) = @_;
	my @sorted = sort { $a <=> $b } @values;

	return sum(@sorted[ int($#sorted / 2), int(@sorted / 2) ]) / 2;
}

# The median of each field of several hashes.
sub medians
{
	my (@runs) = @_;
	my %median;

	for my $field (keys %{ $runs[0] })
	{
		$median{$field} = median(map { $_->{$field} } @runs);
	}
	return \%median;
}

sub percent
{
	my ($share, $digits) = @_;

	return sprintf '%.*f%%', $digits // 1, 100 * $share;
}

# Prints a Markdown table.
sub table
{
	my ($header, @rows) = @_;

	print "\n", map({ '| ' . join(' | ', @$_) . " |\n" } $header, [ ('---') x @$header ], @rows), "\n";
	return;
}

# Prints a figure beside its target, which is '<=' or '>=' some bound.
sub target
{
	my ($what, $value, $relation, $bound) = @_;
	my $met = $relation eq '<=' ? $value <= $bound : $value >= $bound;

	printf "%-6s %s: %.4g (target %s %s)\n", $met ? 'met' : 'MISSED', $what, $value, $relation, $bound;
	return;
}

# A fast wrong answer is no answer.
sub verify
{
	my ($what, $got, $expected) = @_;

	croak "wrong result: $what is $got, not $expected" if $got ne $expected;
	return;
}

1;
