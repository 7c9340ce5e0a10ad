# Runs the dsqos program for the tests of the client.
package DsqosClient;

use strict;
use warnings;

use Carp qw(croak);
use Dsqos qw(client);
use Exporter qw(import);
use IPC::Run;
use PostgreSQL::Test::Utils;

our @EXPORT_OK = qw(use_node start_client finish_client run_client save_file);

my $directory;

# Points the PG* variables at a node, for every program started afterwards.
sub use_node
{
	my ($node) = @_;

	## no critic (RequireLocalizedPunctuationVars)
	@ENV{qw(PGHOST PGPORT PGDATABASE)} = ($node->host, $node->port, 'postgres');
	return;
}

# Takes the arguments, after a reference to standard input if there is any.
sub start_client
{
	my (@arguments) = @_;
	my $input = ref $arguments[0] ? ${ shift @arguments } : '';
	my $run = { out => '', err => '' };

	$run->{process} = IPC::Run::start([ client(), @arguments ],
		'<', \$input, '>', \$run->{out}, '2>', \$run->{err},
		IPC::Run::timeout($PostgreSQL::Test::Utils::timeout_default));
	return $run;
}

# Returns a hash of status, out, err, and each NAME=NUMBER that replay printed.
sub finish_client
{
	my ($run) = @_;

	$run->{process}->finish;
	my $status = $run->{process}->full_result(0);
	croak "the client died of signal $status" if $status & 127;
	return { %{$run}, status => $status >> 8, $run->{out} =~ /(\w+)=([\d.]+)/g };
}

sub run_client
{
	my (@arguments) = @_;

	return finish_client(start_client(@arguments));
}

# Writes bytes to a temporary file, and returns its path.
sub save_file
{
	my ($name, $bytes) = @_;

	$directory //= PostgreSQL::Test::Utils::tempdir;
	open my $file, '>:raw', "$directory/$name" or croak "cannot write $name: $!";
	print {$file} $bytes;
	close $file or croak "cannot write $name: $!";
	return "$directory/$name";
}

1;
