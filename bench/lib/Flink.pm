# Runs flink_nexmark.py beside a benchmark, in the conda environment that $FLINK names.
package Flink;

use strict;
use warnings;

use Carp qw(croak);
use Exporter qw(import);
use File::Basename qw(dirname);
use IPC::Open2 qw(open2);

our @EXPORT_OK = qw(start_flink flink_cpu_s stop_flink);

my ($from_driver, $to_driver, $driver);

sub answer
{
	while (my $line = <$from_driver>)
	{
		return $1 if $line =~ /^answer: (\S+)/;
		print {*STDERR} $line;
	}
	croak 'Flink failed: see its error above';
}

# The directory is to hold the CSV files, and takes Flink's own.  Returns Flink's version.
sub start_flink
{
	my ($prefix, $directory) = @_;
	my $user = getpwuid($>) // $>;

	die "FLINK is \"$prefix\", where the user $user finds no bin/python.\n"
	  . "Set it to the absolute path of a conda environment with apache-flink, which that user can read.\n"
	  unless $prefix =~ m{^/} && -x "$prefix/bin/python";

	local $ENV{PATH} = "$prefix/bin:$ENV{PATH}";
	$driver = open2($from_driver, $to_driver, "$prefix/bin/python", '-B', dirname(__FILE__) . '/flink_nexmark.py', $directory);
	return answer();
}

sub flink_cpu_s
{
	my ($query) = @_;

	print {$to_driver} "$query\n";
	return answer();
}

sub stop_flink
{
	close $to_driver or croak $!;
	print {*STDERR} <$from_driver>;    # the JVM holds this pipe until it ends
	waitpid $driver, 0;
	croak 'Flink failed: see its error above' if $?;
	return;
}

1;
