# Schema-only dumps of what 0.1.0 made: its own, which leaves orphans, and those taken after an
# update or a restore.  Unless the real 0.1.0 is built, its catalog is filled from its dump.
use strict;
use warnings;

use PostgreSQL::Test::Utils qw(run_command slurp_file);
use Test::More;
use Dsqos qw(sql);
use Operator qw(error_of finding never_crashed);
use Upgrade qw(start_released start_restored);

my $node = $ENV{DSQOS_RELEASED_BINDIR} ? start_released() : start_restored('0.1.0');

sub schema_of
{
	my ($database) = @_;

	return (run_command([ qw(pg_dump -s), $node->connstr($database) ]))[0];
}

my $old_schema = schema_of('postgres');
my $definitions = <<~'SQL';
	SELECT regexp_replace(line, '^(stream \(\w+,\w+,.),t', '\1,f') FROM watch.definitions
	WHERE line ~ '^(stream|query) ' ORDER BY 1
	SQL
my $defined = sql($definitions);

# The calls that made it all, every other one with if_not_exists.
my $creates = sql(<<~'SQL');
	SELECT format('SELECT dsqos.%s, %s, if_not_exists => %L);',
	              CASE WHEN stream::text = 'levels' THEN 'attach_stream(''levels'''
	                   ELSE format('create_stream(%L, ''id int''', stream) END,
	              (SELECT string_agg(format('%s => %L', key, translate(value, '[]', '{}')), ', ')
	               FROM jsonb_each_text(to_jsonb(s) - 'stream' - 'paused')),
	              row_number() OVER () % 2 = 0)
	FROM dsqos.stream s;
	SELECT format('SET TimeZone = %L; SELECT dsqos.create_%s(%L, %L, %L, %L, %s if_not_exists => %L);',
	              split_part(settings[2], '=', 2), CASE WHEN view IS NULL THEN 'action' ELSE 'view' END,
	              coalesce(view::text, query_name), sql, window_time, window_rows,
	              CASE WHEN view IS NOT NULL THEN format('%L, %L,', retain, retain_column) END, id % 2 = 0)
	FROM dsqos.query ORDER BY id DESC
	SQL

$node->stop;
delete $node->{_install_path};
$node->start;
sql("CREATE DATABASE $_") for qw(adopted updated);

sub check
{
	my ($database, $how) = @_;

	is(finding($node, 'orphans', $database), 'ok', "$how: no orphans");
	is(sql($definitions, $database), $defined, "$how: options and owners");
	is(sql(<<~'SQL', $database), '', "$how: results equal plain SQL");
		INSERT INTO names VALUES (0, 'none'), (1, 'one');
		INSERT INTO sent VALUES (0);
		INSERT INTO horizon VALUES ('99 years');
		INSERT INTO margin VALUES (1);
		SELECT dsqos.start();
		SELECT 'SELECT send()', 'SELECT dsqos.flush()' FROM generate_series(1, 4) \gexec
		SELECT wrong_results()
		SQL
	return;
}

sql($old_schema . 'GRANT INSERT ON public.audited TO analyst', 'adopted');
like(finding($node, 'orphans', 'adopted'),
	qr/^action dsqos_store.query_\d+ has no definition;.* more \/ Run the calls/, 'health() reports the orphans');
is(sql(q{SET ROLE analyst; SELECT regexp_replace(detail, '\d+', 'N') FROM dsqos.health() WHERE name = 'orphans'}, 'adopted'),
	'action dsqos_store.query_N has no definition; stream public.jobs has no definition',
	'to those who may see them');
like(error_of($node, "SET ROLE analyst; SELECT dsqos.$_", 'adopted'), qr/must be owner/, "a stranger cannot $_")
  for q{create_stream('jobs', 'id int')}, q{create_view('bookings', 'TABLE jobs')}, q{drop_query('bookings')};
is(sql(<<~'SQL', 'adopted'), 0, 'drop_query removes orphans, with all that they store');
	BEGIN;
	SET LOCAL ROLE keeper;
	DROP VIEW job_fates, paused_fates;
	SELECT dsqos.drop_query('bookings');
	SELECT array_agg(oid::regproc::text) AS orphans FROM pg_proc WHERE proname ~ '^query_\d+$' \gset
	SELECT count(dsqos.drop_query(name)) AS dropped FROM unnest(:'orphans'::text[]) name \gset
	SELECT count(*) FROM pg_class WHERE relnamespace = 'dsqos_store'::regnamespace;
	ROLLBACK
	SQL

sql('INSERT INTO booked VALUES (-1); INSERT INTO plain.booked VALUES (-1)', 'adopted');
sql("SET ROLE keeper; BEGIN; $creates COMMIT", 'adopted');
check('adopted', 'adopted');

sql('ALTER EXTENSION dsqos UPDATE; GRANT INSERT ON audited TO analyst');
my $new_schema = schema_of('postgres');
sql($new_schema, 'updated');
check('updated', 'dumped after the update');

sql('CREATE DATABASE restored');
sql(slurp_file('test/released/0.1.0/dump.sql'), 'restored');

my $copies = qr/^.*(?:"dsqos_query\.|dsqos\.rows_changed).*/m;
is_deeply([ schema_of('restored') =~ /$copies/g ], [ $new_schema =~ /$copies/g ],
	"restoring 0.1.0's whole dump equips the schema as the update does");

never_crashed($node);
done_testing();
