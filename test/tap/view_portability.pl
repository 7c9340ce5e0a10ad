# The stored state of every built-in aggregate must be readable on a standby, and must
# go on being merged after a restore and after pg_upgrade.  The first server is of an
# earlier version if one is installed.
use strict;
use warnings;
use Test::More;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils qw(command_ok);
use Dsqos qw(start_node differences);
use RandomViews qw($COLUMNS $SETUP random_row);

srand 3;

my $has_old = defined $ENV{DSQOS_OLD_BINDIR};
my $old = start_node('old', old => $has_old, init => [ allows_streaming => 1 ]);

note 'from PostgreSQL ' . $old->pg_version;
$old->safe_psql(
	'postgres', "$SETUP
	SELECT dsqos.create_stream('arrivals', '$COLUMNS');
	CREATE TABLE history ($COLUMNS)");

# Every aggregate that the first server can combine, over the types that the rows can be cast to.
my @aggregates = split /\n/, $old->safe_psql('postgres', <<'SQL');
WITH sample (type, value) AS (VALUES
    ('int2'::regtype, 'k::int2'), ('int4', 'k'), ('int8', 'big'), ('float4', 'k::float4'),
    ('float8', 'id::float8'), ('numeric', 'n'), ('interval', 'span'), ('money', 'k::money'),
    ('bool', 'flag'), ('text', 't'), ('timestamptz', 'at'), ('anyenum', 'mood'),
    ('anyarray', 'tags'))
SELECT format(CASE WHEN prorettype = 'float8'::regtype THEN 'round((%s(%s) + pi())::numeric, 4)'
                   ELSE '%s(%s)' END, proname, string_agg(value, ', '))
FROM pg_aggregate JOIN pg_proc p ON p.oid = aggfnoid,
     unnest(proargtypes::regtype[]) AS argument JOIN sample ON type = argument
WHERE aggcombinefn <> 0 AND pronamespace = 'pg_catalog'::regnamespace
  AND proname NOT IN ('string_agg', 'array_agg')
GROUP BY p.oid HAVING count(*) = pronargs ORDER BY 1
SQL
cmp_ok(scalar @aggregates, '>', 80, 'the aggregates were found');

my $list = join ', ', map { "$aggregates[$_] AS a$_" } 0 .. $#aggregates;
my $select = "SELECT mood, t, count(DISTINCT doc), $list FROM %s GROUP BY mood, t";
my $simple = "SELECT k, $list FROM %s GROUP BY k";

$old->safe_psql(
	'postgres',
	sprintf(
		"SELECT dsqos.create_view('simple', \$\$$simple\$\$);
		SELECT dsqos.create_view('sliding', \$\$$select\$\$, window_time => '1 h')",
		('arrivals') x 2));

my $last_id = 0;

sub feed
{
	my ($node) = @_;
	my $rows = join ', ', map { random_row(++$last_id) } 1 .. 60;

	$node->safe_psql(
		'postgres', "WITH new AS (INSERT INTO history VALUES $rows RETURNING *)
		INSERT INTO arrivals SELECT * FROM new; SELECT dsqos.flush()");
	return;
}

sub check
{
	my ($node, $where) = @_;
	my $expected = sprintf "WITH r1 AS ($simple), r2 AS ($select)", ('history') x 2;

	is( $node->safe_psql(
			'postgres', sprintf '%s SELECT (%s), (%s)',
			$expected, differences('TABLE simple', 'TABLE r1'), differences('TABLE sliding', 'TABLE r2')),
		'0|0',
		"the views equal their SELECTs $where");
	return;
}

feed($old) for 1 .. 2;
check($old, 'at first');

$old->backup('base');
my $standby = PostgreSQL::Test::Cluster->new('standby', install_path => $old->{_install_path});
$standby->init_from_backup($old, 'base', has_streaming => 1);
$standby->start;
check($standby, 'on a standby');
$standby->stop;

my $restored = start_node('restored', extension => 0);

# Recent minor releases give every column an option that earlier minor releases of a later
# version reject.  No table can move between two such servers until it is taken off.
if ($restored->psql('postgres', 'CREATE TEMP TABLE t (a int); ALTER TABLE t ALTER a SET (pg_attver = 1)'))
{
	$old->safe_psql('postgres',
		q{UPDATE pg_attribute SET attoptions = NULL WHERE attoptions[1] ^@ 'pg_attver='});
}

my $dump = $restored->basedir . '/dump';
command_ok([ qw(pg_dump -Fc -f), $dump, $old->connstr('postgres') ], 'dump');
$restored->command_ok([ qw(pg_restore -j 2 -d postgres), $dump ], 'restore');
feed($restored);
check($restored, 'after a restore');
$restored->stop;

my $checksums = $old->safe_psql('postgres', 'SHOW data_checksums') eq 'on';
my $new = PostgreSQL::Test::Cluster->new('upgraded');
$old->stop;
$new->init(extra => [ $checksums || $new->pg_version < 18 ? () : '--no-data-checksums' ]);
chdir $new->basedir or die "cannot enter the new server's directory: $!";
command_ok(
	[
		'pg_upgrade', '--no-sync',
		'-b' => $old->config_data('--bindir'),
		'-B' => $new->config_data('--bindir'),
		'-d' => $old->data_dir,
		'-D' => $new->data_dir,
		'-s' => $new->host,
		'-p' => $old->port,
		'-P' => $new->port
	],
	'pg_upgrade');
chdir $ENV{TESTDIR} or die "cannot return to the checkout: $!";
$new->start;
feed($new);
check($new, 'after pg_upgrade');

done_testing();
