# ALTER TABLE widens columns that queries use, and undoes that, and every view keeps its history.
use strict;
use warnings;

use Test::More;
use Dsqos qw(start_node sql differences);
use Operator qw(error_of never_crashed);

my $node = start_node('main', conf => "dsqos.admission = off\nclient_min_messages = error");

my $columns = 'id int, k varchar(10), s int2, i int, n numeric(6,2), f float4, at timestamptz(0)';
my $sums = join ', ', map {
	my $column = $_;
	map { "$_($column) AS ${_}_$column" } qw(count sum avg min max var_pop stddev)
} qw(s i n f);

# Each has the SELECT of the view, its options, and if it differs, that over plain tables.
my %views = (
	sums => ["SELECT k, $sums FROM s GROUP BY k"],
	total => ['SELECT sum(i) FILTER (WHERE i < 0) AS none, avg(i) FILTER (WHERE id > 400) AS late, bit_or(s) FROM s'],
	by_number => ['SELECT i, s % 3 AS third, max(k), max(at) AS at FROM s GROUP BY ROLLUP (1, 2)'],
	distincts => ['SELECT s, count(DISTINCT i) AS i, count(DISTINCT k) AS k, sum(DISTINCT i) FROM s GROUP BY 1'],
	inputs => ['SELECT k, array_agg(i ORDER BY id), percentile_disc(0.5) WITHIN GROUP (ORDER BY s) FROM s GROUP BY 1'],
	picks => ['SELECT s, dsqos.first(i, at), dsqos.last(k, at) FROM s GROUP BY 1'],
	plain_rows => ['SELECT * FROM s WHERE i > 10'],
	latest => ['SELECT DISTINCT ON (k) k, i, n FROM s ORDER BY k, id DESC'],
	top => ['SELECT id, k, i FROM s WHERE i > 0 ORDER BY i DESC, id LIMIT 5'],
	parts => ['SELECT * FROM (SELECT sum(i) FROM s) a, (SELECT k, avg(s) FROM s GROUP BY k) b'],
	labelled => ['SELECT label, sum(i * factor) FROM s JOIN labels USING (s) GROUP BY 1'],
	sliding => [ 'SELECT k, avg(i), sum(s) FROM s GROUP BY 1', ", window_time => '1 hour'" ],
	last_rows => [
		'SELECT k, avg(i), sum(s), max(f), count(n) FROM s GROUP BY 1',
		', window_rows => 150', 'SELECT k, avg(i), sum(s), max(f), count(n) FROM (TABLE kept ORDER BY id DESC LIMIT 150) r GROUP BY 1' ],
	pairs => [ 'SELECT a.k, b.i, count(*), sum(a.i) FROM s a JOIN s b ON a.k = b.k AND a.s = b.i GROUP BY 1, 2', ", window_time => '1 hour'" ],
	running => [
		'SELECT id, sum(i) OVER w, avg(s) OVER (w ROWS 2 PRECEDING), lag(n) OVER w FROM s WINDOW w AS (PARTITION BY k ORDER BY at)',
		'', q{SELECT * FROM (SELECT id, sum(i) OVER w, avg(s) OVER (w ROWS 2 PRECEDING), lag(n) OVER w FROM kept
		      WINDOW w AS (PARTITION BY k ORDER BY at)) r WHERE id IN (SELECT id FROM kept WHERE at < dsqos.watermark('s'))} ],
	on_view => [ 'SELECT k, sum(i) FROM plain_rows GROUP BY 1', '', 'SELECT k, sum(i) FROM kept WHERE i > 10 GROUP BY 1' ],
	on_changes => [
		'SELECT k, sum(sum_i - coalesce((dsqos_previous).sum_i, 0)) FROM changes GROUP BY 1',
		'', 'SELECT k, sum(i) FROM kept GROUP BY 1' ]);

sub create_views
{
	my @names = @_;

	return join '', map { "SELECT dsqos.create_view('$_', \$\$$views{$_}[0]\$\$" . ($views{$_}[1] // '') . ');' } @names;
}

sql(<<"SQL");
SELECT dsqos.create_stream('s', '$columns', logged => true, event_time => 'at', grace => '10 s', watermark => 'data');
CREATE TABLE kept ($columns);
CREATE TABLE copied ($columns);
CREATE TABLE labels AS SELECT s::int2, ('l' || s % 2)::varchar(5) AS label, s AS factor FROM generate_series(0, 9) s;
SELECT dsqos.create_action('copy', 'INSERT INTO copied SELECT * FROM s');
@{[ create_views(grep { !/^on_/ } sort keys %views) ]}
SELECT dsqos.create_change_stream('changes', 'sums');
@{[ create_views(qw(on_view on_changes)) ]}
SELECT dsqos.create_index('by_mean', 'sums', 'avg_i DESC, k');
CREATE ROLE reader;
GRANT SELECT (k) ON sums TO reader;
COMMENT ON COLUMN sums.k IS 'the key';
ALTER VIEW total RENAME late TO later;
CREATE VIEW counts AS SELECT count_i FROM sums;
SQL

my $sent = 0;

# The floats are quarters, so that their sums are exact in either type.
sub send_rows
{
	my ($more) = @_;
	my $first = $sent + 1;

	$sent += 60;
	sql(<<~"SQL");
		WITH made AS (INSERT INTO kept SELECT g, 'k' || g % 4, g % 7, nullif(g * 37 % 23, 3), round(g % 50 / 4.0, 2), g % 9 / 4.0,
		  '2030-01-01'::timestamptz + g * interval '1 s' FROM generate_series($first, $sent) g RETURNING *)
		INSERT INTO s TABLE made;
		SQL
	sql('SELECT dsqos.flush()') if !$more;
	return;
}

sub rounded
{
	my ($name, $select) = @_;

	return $select if $name ne 'sums';
	return "SELECT to_jsonb(r) - '{var_pop_f,stddev_f}'::text[], round(var_pop_f::numeric, 8) FROM ($select) r";
}

sub check_views
{
	my ($when) = @_;
	my @names = sort keys %views;
	my $script = join ';', map {
		differences(rounded($_, "TABLE $_"), rounded($_, $views{$_}[2] // $views{$_}[0] =~ s/(FROM|JOIN) s\b/$1 kept/gr))
	} @names;
	my @counts = split /\n/, sql("$script;" . differences('TABLE copied', 'TABLE kept'));

	is_deeply({ map { $_ => shift @counts } @names, 'copied' }, { map { $_ => 0 } @names, 'copied' }, $when);
	return;
}

sub alter_all
{
	my ($commands) = @_;

	return join '', map { "ALTER TABLE $_ $commands;" } qw(copied s kept);
}

send_rows();
check_views('before any change');
for my $commands (
	'ALTER k TYPE varchar(100), ALTER at TYPE timestamptz, ALTER n TYPE numeric(12,2)',
	'ALTER i TYPE int8 USING i::int8, ALTER s TYPE int, ALTER f TYPE float8, ALTER k TYPE text',
	'ALTER i TYPE numeric, ALTER n TYPE numeric',
	'ALTER i TYPE int, ALTER k TYPE varchar(10), ALTER s TYPE int2, ALTER f TYPE float4, ALTER n TYPE numeric(6,2)')
{
	# Rows wait in the stream, and changes in the change stream.
	sql("SELECT dsqos.pause('changes')");
	send_rows();
	sql("SELECT dsqos.pause('s')");
	send_rows('more');
	sql('BEGIN;' . alter_all($commands) . 'COMMIT');
	sql("SELECT dsqos.resume('s'), dsqos.resume('changes')");
	send_rows();
	check_views($commands);
}

sql('ALTER TABLE labels ALTER label TYPE text, ALTER factor TYPE int8 USING labels.factor; BEGIN;' . alter_all('ALTER i TYPE int8') . 'ROLLBACK');
send_rows();
check_views('a joined table is widened, and a widening is rolled back');

is( sql(q{SELECT has_column_privilege('reader', 'sums', 'k', 'SELECT'), col_description('sums'::regclass, 1),
          (SELECT count(*) FROM pg_class WHERE relname LIKE '%index_by_mean'), (SELECT count(later) FROM total)}),
	't|the key|1|1', 'grants, comments, indexes and new names stay');

sql('CREATE VIEW mine AS SELECT max_s FROM sums');
for (
	[ 'ALTER k TYPE varchar(1)', qr/under continuous view \w+: value too long.*reset/s ],
	[ 'ALTER n TYPE numeric(6,1)', qr/under continuous view \w+: a stored value would change/ ],
	[ 'ALTER i TYPE int8 USING i + 1', qr/(action|view) \w+ depends.*USING/s ],
	[ 'ALTER i TYPE text', qr/(action|view) \w+ depends.*from integer to text/s ],
	[ 'ALTER k TYPE text COLLATE "C"', qr/another collation/ ],
	[ 'ALTER s TYPE int', qr/view sums: .*view mine depends on its column "max_s".*Drop that first/s ])
{
	like(error_of($node, "ALTER TABLE s $_->[0]"), $_->[1], "refused: $_->[0]");
}
send_rows();
check_views('nothing is lost by a refusal');

# Another event trigger alters the stream, after a failed attempt, and the stream gains a column.
sql(<<'SQL');
CREATE FUNCTION mirror() RETURNS event_trigger LANGUAGE plpgsql AS $$
BEGIN
    IF EXISTS (SELECT FROM pg_event_trigger_ddl_commands() WHERE objid = 'public.labels'::regclass) THEN
        BEGIN ALTER TABLE s ALTER k TYPE varchar(1); EXCEPTION WHEN data_exception THEN NULL; END;
        ALTER TABLE s ALTER i TYPE int8, ADD spare int;
    END IF;
END $$;
CREATE EVENT TRIGGER a_mirror ON ddl_command_end EXECUTE FUNCTION mirror();
ALTER TABLE labels ALTER factor TYPE numeric;
DROP EVENT TRIGGER a_mirror;
ALTER TABLE kept ALTER i TYPE int8;
ALTER TABLE copied ALTER i TYPE int8;
INSERT INTO kept (id, k, i, at) SELECT max(id) + 1, 'wide', 5e9, max(at) + '0.6 s' FROM kept;
INSERT INTO s SELECT * FROM kept WHERE k = 'wide';
SELECT dsqos.flush();
SQL
check_views('from an event trigger, and with a value that needs the new type');
like(error_of($node, 'ALTER TABLE s ALTER i TYPE int'), qr/under .*out of range/, 'which then cannot be undone');
like(error_of($node, 'ALTER TABLE s DROP i'), qr/depends on it/, 'queries depend on the column again');

sql('CREATE DATABASE restored');
$node->command_ok([ 'pg_dump', '-f', $node->basedir . '/dump.sql', 'postgres' ], 'dump');
sql('\i ' . $node->basedir . '/dump.sql', 'restored');
is(sql('TABLE sums ORDER BY k', 'restored'), sql('TABLE sums ORDER BY k'), 'converted states are restored');
never_crashed($node);

done_testing();
