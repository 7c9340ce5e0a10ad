# An upgraded extension equals a fresh one.  test/released/ keeps the install
# script of each earlier version; made-up versions show that the comparison works.
# The upgrade_* tests run streams through the update.
use strict;
use warnings;

use File::Basename qw(basename);
use IPC::Run;
use PostgreSQL::Test::Utils;
use Test::More;
use Dsqos qw(start_node session sql wait_for);
use Upgrade qw(offer_version);

my $node = start_node('main', extension => 0);
my ($current) = slurp_file('dsqos.control') =~ /^default_version = '(.*)'/m;
my $extensions =
  $node->safe_psql('postgres', "SELECT setting FROM pg_config WHERE name = 'SHAREDIR'") . '/extension';
my $databases = 0;

# Installs the first version, updates through the rest, and returns all that the
# extension then consists of.  pg_dump passes over an extension's members, so they
# are cut loose from it first.
sub contents_after
{
	my ($first, @updates) = @_;
	my $database = 'upgrade_' . ++$databases;

	$node->safe_psql('postgres', "CREATE DATABASE $database");
	$node->safe_psql($database, "CREATE EXTENSION dsqos VERSION '$first'");
	$node->safe_psql($database, "ALTER EXTENSION dsqos UPDATE TO '$_'") for @updates;
	my $members = $node->safe_psql($database, <<~'SQL');
		SELECT oid AS extension FROM pg_extension WHERE extname = 'dsqos' \gset
		SELECT pg_describe_object(classid, objid, 0) FROM pg_depend
		WHERE deptype = 'e' AND refobjid = :extension ORDER BY 1;
		SELECT 'dumped: ' || kept::regclass, condition
		FROM pg_extension, unnest(extconfig, extcondition) AS config (kept, condition) ORDER BY 1;
		DELETE FROM pg_depend WHERE deptype = 'e' AND refobjid = :extension;
		DELETE FROM pg_init_privs WHERE privtype = 'e';
		UPDATE pg_extension SET extconfig = NULL, extcondition = NULL;
		SQL
	my ($dump, $errors) = run_command([ 'pg_dump', $node->connstr($database) ]);
	die "pg_dump failed: $errors\n" if $errors;
	return [ grep { !/^\\(?:un)?restrict/ } split /\n/, "$members\n$dump" ];
}

my @released = map { /dsqos--(.*)\.sql$/ } glob 'test/released/dsqos--*.sql';
my %upgradable = map { basename($_) =~ /^dsqos--(.*)--/ ? ($1 => 1) : () } glob "$extensions/dsqos--*--*.sql";
is_deeply([ sort keys %upgradable ], [ sort @released ],
	'each earlier version has its install script kept, and an upgrade script');

for my $version (@released)
{
	offer_version($node, $version);
	is_deeply(contents_after($version, $current), contents_after($current),
		"$version upgrades to what $current installs");
}

# The reader holds one view, and asks for another once the update is waiting for it.
sql(q{CREATE EXTENSION dsqos VERSION '0.1.0'});
for my $views ([qw(dsqos_stats dsqos_queries)], [qw(dsqos_queries dsqos_stats)])
{
	my ($reader, $output) = (session($node), '');

	$reader->query_safe("BEGIN; TABLE $views->[0]");
	my $update = IPC::Run::start(
		[ qw(psql -Xq -c), 'BEGIN; ALTER EXTENSION dsqos UPDATE; ROLLBACK', $node->connstr('postgres') ],
		'>&', \$output);
	wait_for($node, 'SELECT count(*) > 0 FROM pg_locks WHERE NOT granted');
	$reader->query_safe("TABLE $views->[1]; COMMIT");
	$reader->quit;
	$update->finish;
	is($output, '', "the update does not deadlock with a transaction that reads @$views");
}

my $additions = <<'SQL';
ALTER TABLE dsqos.stream ADD COLUMN colour text DEFAULT 'red';
CREATE FUNCTION dsqos.answer() RETURNS int LANGUAGE sql RETURN 42;
COMMENT ON FUNCTION dsqos.answer IS 'The answer.';
REVOKE ALL ON FUNCTION dsqos.answer FROM PUBLIC;
CREATE TABLE dsqos.note (note text);
SELECT pg_catalog.pg_extension_config_dump('dsqos.note', '');
SQL
append_to_file("$extensions/dsqos--next.sql", slurp_file("$extensions/dsqos--$current.sql") . $additions);
my $fresh = contents_after('next');

sub upgraded_by
{
	my ($script) = @_;
	my $path = "$extensions/dsqos--$current--next.sql";

	append_to_file($path, $script);
	my $contents = contents_after($current, 'next');
	unlink $path;
	return $contents;
}

is_deeply(upgraded_by($additions), $fresh, 'a complete upgrade script passes');

my %faulty = (
	'a wrong default' => $additions =~ s/red/blue/r,
	'a wrong function body' => $additions =~ s/42/41/r,
	'a forgotten comment' => $additions =~ s/^COMMENT.*//mr,
	'a forgotten REVOKE' => $additions =~ s/^REVOKE.*//mr,
	'a table left out of dumps' => $additions =~ s/^SELECT.*//mr);
ok(!eq_array(upgraded_by($faulty{$_}), $fresh), "$_ is caught") for sort keys %faulty;

unlink "$extensions/dsqos--next.sql";
done_testing();
