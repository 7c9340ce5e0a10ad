# Seeded SELECTs and rows for the tests of views.  A SELECT has "%S" where it reads
# the stream, and gives one answer for one set of rows: its orders are total, and
# whatever depends on float rounding is rounded.
package RandomViews;

use strict;
use warnings;

use Exporter qw(import);

our @EXPORT_OK = qw($COLUMNS $SETUP random_select random_keyed_select random_row pick chance some);

our $COLUMNS = 'id int, k int, big bigint, x float8, n numeric, t text, flag boolean, '
  . 'at timestamptz, span interval, tags int[], doc jsonb, mood mood, side side';

our $SETUP = <<'SQL';
CREATE TYPE mood AS ENUM ('sad', 'calm', 'glad');
CREATE DOMAIN side AS varchar(5) NOT NULL;
CREATE TABLE names (k int PRIMARY KEY, name text);
INSERT INTO names VALUES (0, 'none'), (1, 'one'), (2, NULL), (3, 'one');
CREATE FUNCTION noise(seed int, blocks int) RETURNS text
RETURN (SELECT string_agg(md5((seed * 1000 + i)::text), '' ORDER BY i)
        FROM generate_series(1, blocks) i);
SQL

sub pick
{
	my @choices = @_;
	return $choices[ int rand @choices ];
}

sub chance
{
	my ($probability) = @_;
	return rand() < $probability;
}

sub some
{
	my ($least, $most, @choices) = @_;
	my $count = $least + int rand($most - $least + 1);
	return map { splice @choices, int rand @choices, 1 } 1 .. $count;
}

sub maybe_null
{
	my ($value) = @_;
	return chance(0.12) ? 'NULL' : $value;
}

sub random_row
{
	my ($id) = @_;
	my $long = pick('noise(1, 120)', 'noise(2, 600)', q{repeat('ab', 9000)});
	my @values = (
		int rand 6,
		pick(0, -7, 9_000_000_000_000_000_000, int rand 1000),
		chance(0.02) ? pick(q{'NaN'}, q{'Infinity'}) : (int(rand 400) - 200) / 4,
		chance(0.03) ? q{'NaN'} : pick('1.0', '1.00', '-2.5', '1e30', '0.000001', int rand 50),
		chance(0.1)  ? $long    : pick(q{''}, q{'a'}, q{'A'}, q{'b c'}, q{'it''s'}),
		pick('true', 'false'),
		"timestamptz '2030-01-01 00:00+00' + interval '" . int(rand 600) . " s'",
		pick(q{'1 day'}, q{'24 h'}, q{'1 mon 3 s'}, q{'-90 min'}),
		pick(q{'{}'}, q{'{1}'}, q{'{1,2,NULL}'}, q{'{3,3}'}),
		pick(q{'{"a": 1}'}, q{'{"a": 1.0}'}, q{'[]'}, "to_jsonb($long)"),
		pick(q{'sad'}, q{'calm'}, q{'glad'}));

	return '(' . join(', ', $id, (map { maybe_null($_) } @values), pick(q{'left'}, q{'right'})) . ')';
}

my @KEYS = (
	qw(s.k s.t s.n s.x s.flag s.span s.tags s.doc s.mood s.side),
	's.k % 2', 'lower(s.t)', 's.t::varchar(3)', q{date_trunc('minute', s.at)},
	q{date_bin('90 s', s.at, '2030-01-01')},
	'CASE WHEN s.x > 0 THEN s.k END');

my @CONDITIONS = (
	's.flag', 's.k > 1', 's.x < 20', 's.t IS NOT NULL', 's.id % 3 = 0', 's.id < 0',
	's.k IN (SELECT k FROM names)',
	'NOT EXISTS (SELECT FROM names o WHERE o.k = s.k AND o.name IS NULL)');

my @AGGREGATES = (
	qw{count(*) count(s.t) sum(s.k) sum(s.big) sum(s.x) sum(s.n) sum(s.span) avg(s.k) avg(s.big)
	  avg(s.x) avg(s.n) avg(s.span) min(s.t) max(s.t) min(s.n) max(s.x) max(s.at) min(s.tags)
	  max(s.mood) bool_or(s.flag) every(s.flag) bit_xor(s.k) var_samp(s.k) stddev(s.big)
	  var_pop(s.n)},
	'regr_count(s.x, s.k)', 'count(DISTINCT s.k)', 'count(DISTINCT s.t)', 'sum(DISTINCT s.n)',
	'avg(DISTINCT s.id % 7)', 'array_agg(DISTINCT s.k)', 'count(DISTINCT s.doc)',
	'count(DISTINCT s.side)', 'max(s.t COLLATE "POSIX")',
	q{string_agg(DISTINCT s.t, '|')});

# These have no state that a view could keep.
my @STATELESS = (
	'percentile_cont(0.5) WITHIN GROUP (ORDER BY s.k)',
	'percentile_disc(ARRAY[0.1, 0.9]) WITHIN GROUP (ORDER BY s.at DESC)',
	'mode() WITHIN GROUP (ORDER BY s.mood)',
	'rank(2, true) WITHIN GROUP (ORDER BY s.k, s.flag)',
	'array_agg(s.side ORDER BY s.id DESC)',
	'array_agg(s.k ORDER BY s.t, s.id)',
	q{string_agg(left(s.t, 9), ',' ORDER BY s.id)},
	'jsonb_agg(ROW(s.id, s.mood) ORDER BY s.id)',
	'jsonb_agg(json_build_array(s.n, s.tags) ORDER BY s.id)',
	'jsonb_object_agg(s.id, s.span)',
	'sum(s.k ORDER BY s.id)',
	q{dsqos.last(s.mood, timestamptz '2030-01-01' + s.id * interval '1 s')},
	'count(DISTINCT ARRAY[(s.k, s.flag)])');

my @ROUNDED = ('stddev(s.id::float8)', 'covar_pop(s.id, s.k)', 'regr_slope(s.k, s.id)');

sub random_aggregate
{
	my $filter = chance(0.25) ? ' FILTER (WHERE ' . pick(@CONDITIONS) . ')' : '';

	return 'round((' . pick(@ROUNDED) . "$filter + pi())::numeric, 4)" if chance(0.1);
	return "(sum(s.k)$filter * 2 + count(*))" if chance(0.05);
	return "(SELECT count(*) FROM names o WHERE o.k < max(s.k))" if chance(0.03);
	return pick(chance(0.2) ? @STATELESS : @AGGREGATES) . $filter;
}

sub random_from
{
	my $from = pick(
		('%S s') x 5,
		'%S s JOIN names ON names.k = s.k',
		'%S s LEFT JOIN names USING (k)',
		'names RIGHT JOIN %S s ON names.k < s.k',
		'%S s, LATERAL unnest(s.tags) tag',
		'%S s LEFT JOIN LATERAL (SELECT max(name) FROM names WHERE k < s.k) m ON true',
		'(SELECT * FROM %S a WHERE id % 5 > 0) s',
		'(SELECT * FROM %S a WHERE flag UNION ALL SELECT * FROM %S b WHERE k > 2) s');

	return "FROM $from" . (chance(0.4) ? ' WHERE ' . pick(@CONDITIONS) : '');
}

sub select_list
{
	my @values = @_;
	return join ', ', map { "$values[$_] AS c$_" } 0 .. $#values;
}

sub order_and_limit
{
	my ($ncolumns) = @_;

	return '' if chance(0.75);
	return
		' ORDER BY '
	  . join(', ', map { $_ . pick('', ' DESC') } reverse 1 .. $ncolumns)
	  . ' LIMIT '
	  . (1 + int rand 5)
	  . pick('', ' OFFSET 1');
}

sub random_rows
{
	my (@first) = @_;
	my @values = (@first, 's.id', some(1, 4, @KEYS));

	push @values, some(1, 2, 'generate_series(1, s.k)', 'rank() OVER (PARTITION BY s.k ORDER BY s.x)')
	  if chance(0.3);
	return 'SELECT ' . select_list(@values) . ' ' . random_from() . order_and_limit(scalar @values);
}

sub random_distinct
{
	my (@first) = @_;
	my @keys = (@first, some(1, 2, @KEYS));
	my $keys = join ', ', @keys;

	return 'SELECT DISTINCT ' . select_list(@keys) . ' ' . random_from() if chance(0.4);
	return
		"SELECT DISTINCT ON ($keys) "
	  . select_list(@keys, 's.id', some(1, 2, @KEYS)) . ' '
	  . random_from()
	  . " ORDER BY $keys, "
	  . pick('', 's.at DESC, ', 's.x NULLS FIRST, ', 's.t DESC, ')
	  . pick('s.id', 's.id DESC');
}

sub random_groups
{
	my (@first) = @_;
	my @keys = some(0, 3, @KEYS);
	my @values = (@first, (grep { chance(0.9) } @keys), map { random_aggregate() } 0 .. rand 4);

	unshift @keys, @first;
	push @values, 'rank() OVER (ORDER BY count(*) DESC)' if chance(0.15);
	return
		'SELECT '
	  . (chance(0.1) ? 'DISTINCT ' : '')
	  . select_list(@values) . ' '
	  . random_from()
	  . (@keys        ? ' GROUP BY ' . join(', ', @keys)                     : '')
	  . (chance(0.25) ? ' HAVING ' . pick('count(*) > 2', 'max(s.id) % 2 = 0') : '')
	  . order_and_limit(scalar @values);
}

sub random_grouping_sets
{
	my @keys = some(1, 3, @KEYS);
	my $keys = join ', ', @keys;
	my $grouping = 'GROUPING(' . join(', ', some(1, scalar @keys, @keys)) . ')';
	my @values = (@keys, (chance(0.6) ? $grouping : ()), map { random_aggregate() } 0 .. rand 3);
	my $sets = pick(
		"ROLLUP ($keys)",
		"CUBE ($keys)",
		"GROUPING SETS (($keys), ($keys[-1]), (), ())",
		"$keys[0], ROLLUP ($keys)",
		"DISTINCT ROLLUP ($keys), CUBE ($keys[0])");

	return
		'SELECT '
	  . select_list(@values) . ' '
	  . random_from()
	  . " GROUP BY $sets"
	  . (chance(0.3) ? ' HAVING ' . pick('count(*) > 2', "$grouping = 0", "$keys[0] IS NULL") : '')
	  . order_and_limit(scalar @values);
}

# The rows that one row of the stream yields look alike, so it does not show which of them is picked.
sub random_top
{
	my $values = select_list(some(1, 3, @KEYS), 's.id');
	my $from = random_from();
	my $order = join ', ', map { $_ . pick('', ' DESC', ' NULLS FIRST') } some(1, 2, @KEYS);
	my $partition = pick('', map { "PARTITION BY $_" } some(2, 2, @KEYS));
	my $places = 1 + int rand 4;
	my $ranking = pick(
		"row_number() OVER ($partition ORDER BY $order, s.id)",
		"rank() OVER ($partition ORDER BY $order)",
		"dense_rank() OVER ($partition ORDER BY $order)");

	$values .= ', generate_series(1, s.k) AS copy' if chance(0.1) && $from !~ /tag|names|UNION/;
	return "SELECT $values $from ORDER BY $order FETCH FIRST $places ROWS WITH TIES" if chance(0.15);
	return "SELECT $values $from ORDER BY $order, s.id, c0 LIMIT $places" if $values !~ /copy/ && chance(0.25);
	return "SELECT * FROM (SELECT $values, $ranking AS nth $from) ranked WHERE nth " . pick('<=', '<', '=') . " $places";
}

sub random_single
{
	return pick(\&random_rows, \&random_distinct, \&random_grouping_sets, \&random_top, (\&random_groups) x 3)->();
}

# Each reads the stream more than once, or where its rows do not simply pass through.
sub random_parts
{
	my ($depth) = @_;
	my ($one, $other) = map { $depth > 0 && chance(0.25) ? random_parts($depth - 1) : random_single() } 1, 2;
	my ($keyed, $keyed_too) = map { random_groups('s.k') } 1, 2;
	my ($aggregate, $condition) = (random_aggregate(), pick(@CONDITIONS));
	my $key = pick(@KEYS);
	my $operation = pick('UNION', 'UNION ALL', 'INTERSECT', 'INTERSECT ALL', 'EXCEPT', 'EXCEPT ALL');
	my $join = pick('JOIN', 'LEFT JOIN', 'FULL JOIN');

	return pick(
		"SELECT a.*, b.n FROM (SELECT c0 FROM ($one) q) a, (SELECT count(*) AS n FROM ($other) q) b",
		"SELECT c0, a.c1, b.c1 AS c2 FROM ($keyed) a $join ($keyed_too) b USING (c0)",
		"SELECT s.id AS c0, g.c1 FROM %S s JOIN ($keyed) g ON g.c0 = s.k WHERE $condition",
		"SELECT s.id AS c0 FROM %S s WHERE s.k >= (SELECT avg(s.k) FROM %S s WHERE $condition)",
		"SELECT $key AS c0, count(*) * 100 / (SELECT count(*) FROM %S s) AS c1 FROM %S s GROUP BY 1",
		"SELECT n.k AS c0, (SELECT $aggregate FROM %S s WHERE s.k @{[ pick('=', '<') ]} n.k) AS c1 FROM names n",
		"SELECT n.k AS c0 FROM names n WHERE @{[ pick('', 'NOT') ]} EXISTS (SELECT FROM %S s WHERE s.k = n.k AND $condition)",
		"SELECT n.name AS c0 FROM names n WHERE n.k @{[ pick('IN', 'NOT IN') ]} (SELECT s.k FROM %S s WHERE $condition)",
		"SELECT n.name AS c0, $aggregate AS c1 FROM names n LEFT JOIN %S s ON s.k = n.k AND $condition GROUP BY 1",
		"SELECT $key AS c0 FROM %S s WHERE $condition $operation SELECT $key FROM %S s WHERE s.id % 2 = 0",
		"SELECT c0 FROM ($keyed) q $operation SELECT k FROM names");
}

sub random_select
{
	my $select = chance(0.25) ? random_parts(1) : random_single();

	return $select if chance(0.7);
	return pick(
		"SELECT * FROM ($select) q WHERE c0 IS NOT NULL",
		"WITH q AS ($select) SELECT c0, count(*) AS n FROM q GROUP BY c0",
		"SELECT q.*, dense_rank() OVER (ORDER BY c0) AS place FROM ($select) q");
}

# A SELECT whose column c0 is the given one, and is among its keys.  It may keep plain rows if allowed.
sub random_keyed_select
{
	my ($key, $allow_rows) = @_;

	return pick(($allow_rows ? \&random_rows : ()), \&random_distinct, (\&random_groups) x 2)->($key);
}

1;
