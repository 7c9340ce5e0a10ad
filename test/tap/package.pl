# dsqos installs from its PGXN archive and from a clone, runs the README's first
# example, and uninstalls.
use strict;
use warnings;

# Start again under a PostgreSQL of this test's own, which has no dsqos.
BEGIN
{
	if (!@ARGV)
	{
		local $ENV{PG_CONFIG} = $ENV{DSQOS_PG_CONFIG};
		local $ENV{CHECK} = ($ENV{CHECK} // '') eq 'assert' ? 'assert' : '';
		my @same_logs = map { "$_=$ENV{$_}" } qw(TESTDIR TESTLOGDIR);
		exec 'scripts/with-install', '--bare', 'env', @same_logs, $^X, $0, 'staged';
	}
}

use Cwd qw(getcwd);
use File::Find qw(find);
use IPC::Run;
use JSON::PP qw(decode_json);
use PostgreSQL::Test::Utils;
use Test::More;
use Dsqos qw(start_node has_extension client);
use Manual qw(sql_blocks);

# There are two whole builds to wait for.
local @ENV{qw(COPT MAKEFLAGS)} = ('-O0 -g0', '-j2');

my $work = PostgreSQL::Test::Utils::tempdir;
my ($version) = slurp_file('dsqos.control') =~ /^default_version = '(.*)'/m;
my $node = start_node('main', extension => 0);

sub run_or_die
{
	my @command = @_;
	my $output;

	IPC::Run::run(\@command, '<', \undef, '>&', \$output) or die "@command failed:\n$output\n";
	return $output;
}

sub installed_files
{
	my @directories = split /\n/, run_or_die(qw(pg_config --bindir --pkglibdir --sharedir));
	my @found;

	find(sub { push @found, $File::Find::name if /^dsqos/ }, @directories);
	return \@found;
}

sub check_installed
{
	my ($how) = @_;
	my ($example) = sql_blocks('README.md');

	$node->safe_psql('postgres', 'CREATE DATABASE example');
	$node->safe_psql('example', 'CREATE EXTENSION dsqos') if $example !~ /CREATE EXTENSION dsqos/;
	my ($status, undef, $errors) = $node->psql('example', $example);
	is($status, 0, "$how: the README's example runs") or diag($errors);
	cmp_ok($node->safe_psql('example', 'SELECT sum(processed) FROM dsqos_stats'),
		'>', 0, "$how: the worker processed its rows");
	$node->safe_psql('postgres', 'DROP DATABASE example');
	return;
}

# The local archive or directory is all that pgxn needs, so give it an empty mirror.
sub pgxn
{
	my ($command, $source) = @_;

	return run_or_die('pgxn', $command, '--nosudo', '--mirror', "file://$work/mirror/", $source);
}

# This is a copy of the checkout, without its history.
run_or_die(qw(git init --quiet));
run_or_die(qw(git add --all));
run_or_die(qw(git -c user.name=test -c user.email= commit --quiet --message=test));
run_or_die(qw(git clone --quiet), 'file://' . getcwd(), "$work/clone");
run_or_die(qw(make dist));
my $archive = "$work/dsqos-$version.zip";
run_or_die('mv', "build/dsqos-$version.zip", $archive);

my $meta = decode_json(run_or_die('unzip', '-p', $archive, "dsqos-$version/META.json"));
is_deeply([ grep { !$meta->{$_} } qw(name version abstract maintainer license provides meta-spec) ],
	[], 'META.json has the fields that PGXN requires');
is_deeply([ $meta->{version}, $meta->{provides}{dsqos}{version} ], [ $version, $version ],
	"META.json has the control file's version");
like(run_or_die('unzip', '-Z1', $archive), qr{^dsqos-$version/\Q$_\E$}m, "the archive holds $_")
  for @{ $meta->{provides}{dsqos} }{qw(file docfile)};

ok(!has_extension($node, 'dsqos'), 'the server starts without dsqos');
pgxn('install', $archive);
check_installed('archive');
like(run_or_die(client(), '--version'), qr/\Q$version\E/, 'the client is installed too');

run_or_die('make', '-C', "$work/clone", 'uninstall');
is_deeply(installed_files(), [], 'make uninstall leaves nothing');

# A header that cannot be compiled stands for a library that is not installed.
mkdir "$work/include";
append_to_file("$work/include/csv.h", "#error not installed\n");
{
	local $ENV{CPATH} = "$work/include";
	pgxn('install', "$work/clone");
}
$node->restart;
check_installed('clone');
ok(!-e client(), "the extension installs without the client's libraries");

done_testing();
