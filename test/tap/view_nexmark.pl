# Each view of docs/nexmark.md must equal its SELECT over plain tables of the same rows, or for
# those whose results are final, a SELECT given here.
use strict;
use warnings;
use Test::More;
use Manual qw(sql_blocks);
use Dsqos qw(start_node sql differences);
use PlainSessions qw(in_sessions);
use Streams qw(stored_in);

my $node = start_node('main');
my $script = join "", sql_blocks("docs/nexmark.md");
my %selects = $script =~ /create_view\('(q\d+)', \$\$(.*?)\$\$/gs;

is(join(' ', sort { $a <=> $b } map { substr $_, 1 } keys %selects),
	join(' ', 0 .. 9, 11 .. 23), 'the page has every query but q10');
$node->safe_psql('postgres', $script);

$node->safe_psql('postgres', <<'SQL');
SELECT setseed(0.25);
CREATE SCHEMA plain;
CREATE FUNCTION second(n float8) RETURNS timestamptz
RETURN timestamptz '2030-01-01 23:58' + n * interval '1 s';
CREATE FUNCTION any_of(choices text[]) RETURNS text
RETURN choices[1 + floor(random() * cardinality(choices))::int];

CREATE TABLE plain.person AS
SELECT i::bigint AS id, 'person ' || i AS name, any_of('{Bend,Boise}') AS city,
       any_of('{OR,ID,CA,WA,AZ}') AS state, second(i * 4) AS at
FROM generate_series(1, 60) i;
CREATE TABLE plain.auction AS
SELECT i::bigint AS id, 'item ' || i AS item, (1 + random() * i / 4)::bigint AS seller,
       (10 + random() * 3)::int AS category, second(i) AS at, second(i + 90) AS expires
FROM generate_series(1, 250) i;
CREATE TABLE plain.bid AS
SELECT (1 + random() * 249)::bigint AS auction, (1 + random() * 59)::bigint AS bidder,
       least(10 ^ (2 + random() * 6), 9e7)::bigint AS price, any_of('{Apple,Google,own}') AS channel,
       'https://example.com/a/b/' || any_of('{c/item,d/item?q=1&channel_id=77}') AS url,
       md5(i::text) AS extra, second(i / 16.0) AS at
FROM generate_series(1, 4000) i;
SQL

# Each has the condition on which a row of it is final at a watermark.
my %finals = (
	q5 => [ <<~'SQL', q{start + '10 s' <= dsqos.watermark('public.bid')} ],
		WITH counts AS (
		    SELECT second(s) AS start, auction, count(*) AS bids
		    FROM generate_series(-10, 260, 2) s JOIN bid ON at >= second(s) AND at < second(s + 10) GROUP BY 1, 2)
		SELECT * FROM counts WHERE (start, bids) IN (SELECT start, max(bids) FROM counts GROUP BY start)
		SQL
	q7 => [ <<~'SQL', q{start + '10 s' <= dsqos.watermark('public.bid')} ],
		SELECT second(s) AS start, auction, bidder, price, at
		FROM generate_series(0, 260, 10) s, LATERAL (
		    SELECT * FROM bid WHERE at >= second(s) AND at < second(s + 10)
		    ORDER BY price DESC FETCH FIRST ROW WITH TIES) highest
		SQL
	q8 => [ <<~'SQL', q{start + '10 s' <= least(dsqos.watermark('public.person'), dsqos.watermark('public.auction'))} ],
		SELECT id, name, second(s) AS start
		FROM generate_series(0, 260, 10) s JOIN person p ON at >= second(s) AND at < second(s + 10)
		WHERE EXISTS (SELECT FROM auction WHERE seller = p.id AND at >= second(s) AND at < second(s + 10))
		SQL
	q11 => [ <<~"SQL", q{finish <= dsqos.watermark('public.bid')} ]);
		SELECT bidder, count(*), min(at), max(at) + '10 s' AS finish
		FROM @{[ in_sessions('bid', 'bidder', '10 s') ]} GROUP BY bidder, session
		SQL

sub check
{
	my ($name, $select, $what) = @_;

	return is(
		$node->safe_psql(
			'postgres', "SET search_path = plain, public;
			CREATE TEMP TABLE expected AS $select;
			SELECT EXISTS (TABLE expected), (" . differences("TABLE $name", 'TABLE expected') . ')'),
		't|0',
		"$name has $what");
}

for my $from (map { $_ * 30 } 0 .. 8)
{
	my $slice = "at >= second($from) AND at < second($from + 30)";

	$node->safe_psql('postgres',
		join('', map { "INSERT INTO $_ SELECT * FROM plain.$_ WHERE $slice;" } qw(bid auction person))
		  . 'SELECT dsqos.flush()');
	next if $from != 150;
	check($_, "SELECT * FROM ($finals{$_}[0]) r WHERE $finals{$_}[1]", 'just the final rows midway') for sort keys %finals;
}
$node->safe_psql('postgres', <<'SQL');
SELECT dsqos.advance_watermark(stream, second(300)) FROM unnest('{bid,auction,person}'::regclass[]) stream;
SELECT dsqos.flush();
SQL

delete $selects{q12};
check($_, $finals{$_} ? $finals{$_}[0] : $selects{$_}, 'the rows of its SELECT') for sort keys %selects;
check('q7_top', $finals{q7}[0], 'the rows of q7');
is(sql('SELECT count(*) FROM ' . stored_in($_)), sql("SELECT count(*) FROM $_"), "$_ stores only what it shows") for qw(q18 q19);
is($node->safe_psql('postgres', 'SELECT count(*) > count(DISTINCT start) FROM q7'), 't', 'q7 has bids that tie');
is($node->safe_psql('postgres', 'SELECT sum(stragglers + errors) FROM dsqos_stats_queries'), 0, 'no row was left out');

# A plain table has no arrival times.
is( $node->safe_psql(
		'postgres', q{
		CREATE TEMP VIEW kept AS SELECT bidder, sum(bids) FROM q12
		WHERE start BETWEEN now() - interval '10 min' AND now() GROUP BY bidder;
		CREATE TEMP VIEW expected AS SELECT bidder, count(*) FROM plain.bid GROUP BY bidder;}
		  . differences('TABLE kept', 'TABLE expected')),
	0,
	'q12 puts every bid in a recent window');

done_testing();
