# dpkg installs the packages into a throwaway root, the README's example runs from them, and dpkg
# removes them.  scripts/build-deb runs this under "scripts/with-install --bare", with the packages
# in the current directory.
use strict;
use warnings;

use File::Find qw(find);
use File::Path qw(make_path);
use IPC::Run;
use PostgreSQL::Test::Utils;
use Test::More;
use Dsqos qw(start_node sql has_extension);
use DsqosClient qw(use_node run_client);
use Manual qw(sql_blocks divert_results table_rows);

sub run_or_die
{
	my @command = @_;
	my ($output, $errors);

	IPC::Run::run(\@command, '<', \undef, '>', \$output, '2>', \$errors) or die "@command failed:\n$output$errors\n";
	return $output =~ s/\n\z//r;
}

my ($root, $major) = run_or_die(qw(pg_config --bindir)) =~ m{^(/.+)/usr/lib/postgresql/(\d+)/bin$}
  or die "PostgreSQL is not in a throwaway root\n";
my @packages = ("postgresql-$major-dsqos", 'dsqos-client');

sub dpkg
{
	my (@arguments) = @_;
	local $ENV{PATH} = "$ENV{PATH}:/usr/sbin:/sbin";

	return run_or_die('dpkg', "--root=$root", "--log=$root/dpkg.log", '--force-not-root', '--path-include=*', @arguments);
}

# The root's database lists the system's other packages, so that dependencies are checked.
make_path(map { "$root/var/lib/dpkg/$_" } qw(info updates));
append_to_file("$root/var/lib/dpkg/status", join '', map { "$_\n\n" } grep { !/^Package: .*dsqos/m } split /\n\n/,
	run_or_die(qw(dpkg-query --status)));

my $node = start_node('main', extension => 0, conf => 'timezone = UTC');

ok(!has_extension($node, 'dsqos'), 'the server starts without dsqos');
dpkg('--install', glob '*.deb');
like(dpkg('--status', $_), qr/^Status: install ok installed$/m, "$_ is installed") for @packages;

my $example = join '', sql_blocks("$root/usr/share/doc/$packages[0]/README.md");
my ($script, @results) = divert_results($example, PostgreSQL::Test::Utils::tempdir());

sql($script);
ok(scalar @results, "the packaged README's example runs, and shows results");
is_deeply(table_rows(slurp_file($_->{file}) =~ /(.*)\n/g), $_->{rows}, "the result at its line $_->{line}") for @results;

local $ENV{DSQOS} = "$root/usr/bin/dsqos";
use_node($node);
sql(q{SELECT dsqos.create_stream('fed', 'n int'); SELECT dsqos.create_view('fed_total', 'SELECT sum(n) FROM fed')});
run_client(\qq({"n": 3}\n{"n": 4}\n), qw(pipe fed));
is(sql('SELECT dsqos.flush(); TABLE fed_total'), 7, 'the packaged client feeds a stream');

$node->stop;
dpkg('--purge', @packages);
my @remaining;
find(sub { push @remaining, $File::Find::name if /dsqos/ }, $root);
is_deeply(\@remaining, [], 'purging the packages leaves nothing');

done_testing();
