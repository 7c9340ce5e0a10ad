# Each view of docs/nexmark.md must equal its SELECT over plain tables of the same rows.
use strict;
use warnings;
use Test::More;
use Manual qw(sql_blocks);
use Dsqos qw(start_node differences);

my $node = start_node('main');
my $script = join "", sql_blocks("docs/nexmark.md");
my %selects = $script =~ /create_view\('(q\d+)', \$\$(.*?)\$\$/gs;

is(join(' ', sort { $a <=> $b } map { substr $_, 1 } keys %selects),
	join(' ', 0 .. 9, 11 .. 22), 'the page has every query but q10');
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
       (10 ^ (2 + random() * 6))::bigint AS price, any_of('{Apple,Google,own}') AS channel,
       'https://example.com/a/b/' || any_of('{c/item,d/item?q=1&channel_id=77}') AS url,
       md5(i::text) AS extra, second(i / 16.0) AS at
FROM generate_series(1, 4000) i;
SQL

for my $from (map { $_ * 30 } 0 .. 8)
{
	my $slice = "at >= second($from) AND at < second($from + 30)";

	$node->safe_psql('postgres',
		join('', map { "INSERT INTO $_ SELECT * FROM plain.$_ WHERE $slice;" } qw(bid auction person))
		  . 'SELECT dsqos.flush()');
}

delete $selects{q12};
for my $name (sort keys %selects)
{
	is( $node->safe_psql(
			'postgres', "SET search_path = plain, public;
			CREATE TEMP TABLE expected AS $selects{$name};
			SELECT EXISTS (TABLE expected), (" . differences("TABLE $name", 'TABLE expected') . ')'),
		't|0',
		"$name has the rows of its SELECT");
}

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
