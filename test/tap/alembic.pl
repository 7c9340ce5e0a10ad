# Alembic, through PgBouncer in transaction mode, leaves dsqos's objects alone when it generates
# a migration, and a view keeps its history through migrations up and down.
use strict;
use warnings;

use Carp qw(croak);
use Daemons qw(find_program start_pgbouncer);
use Dsqos qw(start_node sql differences);
use DsqosClient qw(run_client);
use IPC::Run;
use PostgreSQL::Test::Utils;
use Test::More;

# Debian's modules are for Debian's Python.
my @python = qw(/usr/bin/python3 -B);

plan skip_all => 'PgBouncer, Alembic or psycopg2 is not installed'
  if !find_program('pgbouncer')
  || !-x $python[0]
  || !IPC::Run::run([ @python, '-c', 'import alembic, psycopg2' ], '>&', \my $ignored);

my $node = start_node('main', extension => 0);
my $pooler = start_pgbouncer($node);
my $project = PostgreSQL::Test::Utils::tempdir . '/project';
my $round = 0;

local @ENV{qw(PGHOST PGPORT PGDATABASE)} = ($pooler->{host}, $pooler->{port}, 'postgres');
system_or_bail(qw(cp -R test/alembic), $project);
sql('CREATE TABLE sent (round int, page text, country text, ms bigint); CREATE TABLE obsolete ()');

sub alembic
{
	my (@arguments) = @_;
	my $output;

	IPC::Run::run([ @python, '-m', 'alembic', '-c', "$project/alembic.ini", @arguments ], '<', \undef, '>&', \$output,
		IPC::Run::timeout($PostgreSQL::Test::Utils::timeout_default))
	  or croak "alembic @arguments failed:\n$output";
	return;
}

# Generates the migration of that name, and returns the operations of its upgrade, with their first arguments.
sub autogenerate
{
	my ($name, @options) = @_;

	alembic(@options, qw(revision --autogenerate --rev-id), $name);
	my ($upgrade) = slurp_file("$project/versions/${name}_.py") =~ /def upgrade(.*)def downgrade/s;
	return join ', ', sort map { tr/('/ /dr } $upgrade =~ /\bop\.(\w+\('\w+')/g;
}

# The view must equal the SELECT over all that was ever sent, both at once and after more rows.
sub check_history
{
	my ($name, $select) = @_;
	my $differences = differences('TABLE pages', $select);

	is(sql($differences), 0, "$name: the view has its history");
	$round++;
	my $lines = sql(<<~"SQL");
		INSERT INTO sent SELECT $round, '/' || i % 5, 'c' || i % 3, i * 37 % 101 * (10 - $round)
		FROM generate_series(1, 50) i RETURNING to_json(sent)
		SQL
	run_client(\$lines, qw(pipe clicks));
	is(sql("SELECT dsqos.flush(); $differences"), 0, '... and goes on');
	return;
}

my $totals = 'page, count(*), sum(ms)';
my $worst = 'max(ms) FILTER (WHERE round > 1)';

alembic(qw(upgrade create));
check_history('created', "SELECT $totals FROM sent GROUP BY page");
alembic(qw(upgrade add_aggregate));
check_history('an aggregate added', "SELECT $totals, $worst FROM sent GROUP BY page");
alembic(qw(upgrade add_key));
my $keyed = "SELECT $totals, $worst, CASE WHEN round > 2 THEN country END FROM sent GROUP BY 1, 5";
check_history('a key added', $keyed);

like(autogenerate('unfiltered', qw(-x unfiltered=1)), qr/drop_table logins.*drop_table stream/,
	"without the hooks, autogenerate would drop dsqos's objects");
unlink "$project/versions/unfiltered_.py" or die "cannot remove the migration: $!\n";

is(autogenerate('widen', qw(-x wide=1)), 'alter_column clicks, alter_column clicks, drop_table obsolete',
	'with them, it proposes only what has changed in the model');
alembic(qw(upgrade widen));
is(sql('SELECT pg_typeof(worst) FROM pages LIMIT 1'), 'bigint', "the generated migration widens the view's column");
check_history('widened', $keyed);

alembic(qw(downgrade add_key));
is(sql('SELECT pg_typeof(worst) FROM pages LIMIT 1'), 'integer', 'its downgrade narrows it');
check_history('narrowed', $keyed);
alembic(qw(downgrade add_aggregate));
check_history('the key dropped', "SELECT $totals, $worst FROM sent GROUP BY page");
alembic(qw(downgrade create));
check_history('the aggregate dropped', "SELECT $totals FROM sent GROUP BY page");
alembic(qw(downgrade base));
is(sql(q{SELECT count(*) FROM pg_namespace WHERE nspname LIKE 'dsqos%'}), 0, 'the last downgrade leaves nothing of dsqos');

done_testing();
