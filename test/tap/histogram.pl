# dsqos.histogram(), and what the monitor adds to a negotiation.
use strict;
use warnings;

use Dsqos qw(start_node sql);
use Test::More;

my $node = start_node('main', conf => 'dsqos.admission = off');

sub errors
{
	my ($text) = @_;

	return ($node->psql('postgres', $text))[2];
}

sql(<<'SQL');
CREATE ROLE writer;
GRANT USAGE ON SCHEMA dsqos TO writer;
SELECT dsqos.create_stream('s', 'gone int, n int, "T" text, j json, amount numeric');
ALTER TABLE s DROP COLUMN gone;
GRANT INSERT, SELECT (n) ON s TO writer;
SELECT dsqos.create_view('v', 'SELECT count(*) FROM s');
SQL
is(sql(q{SELECT count(*) FROM dsqos.histogram('s', 'n')}), 0, 'no rows, no buckets');

sql(<<'SQL');
INSERT INTO s VALUES (10, 'b', '{}', 1.5), (9, 'a', '[]', 2), (10, repeat('x', 100), '{}', 1.50), (NULL, 'a', '{}', 3);
SELECT dsqos.flush();
SQL
is(sql(q{SELECT * FROM dsqos.histogram('s', 'n')}),
	"value|9|9|1|1|0.25\nvalue|10|10|1|2|0.5\nnull||||1|0.25", 'a few rows are kept whole, in order');
is(sql(q{SELECT kind, low, sampled FROM dsqos.histogram('s', 'T')}),
	"value|a|2\nvalue|b|1\nlong||1", 'long values are only counted');
is(sql(q{SELECT low, sampled FROM dsqos.histogram('s', 'j')}), "[]|1\n{}|3", 'a type with no order');
is(sql(q{SELECT kind, high, distinct_values, sampled FROM dsqos.histogram('s', 'amount', 1)}),
	'range|3|3|4', 'equal values are one');

like(errors(qq{SELECT dsqos.histogram('s', '$_')}), qr/has no column/, "the column $_") for qw(gone ctid);
like(errors(q{SELECT dsqos.histogram('s', 'n', 0)}), qr/out of range/, 'no buckets');
like(errors(q{SET ROLE writer; SELECT dsqos.histogram('s', 'n')}),
	qr/permission denied for stream/, 'it needs SELECT on the whole stream');
sql('GRANT SELECT ON s TO writer');
is(sql(q{SET ROLE writer; SELECT sum(sampled) FROM dsqos.histogram('s', 'n')}), 4, 'which suffices');

sql('ALTER TABLE s ALTER amount TYPE text');
is(sql(q{SELECT count(*) FROM dsqos.histogram('s', 'amount')}), 0, 'a change of type voids the sample');

# The bounds are over five standard errors wide.
sql(<<'SQL');
SELECT dsqos.create_stream('skewed', 'n int, serial int');
SELECT dsqos.create_view('counted', 'SELECT count(*) FROM skewed');
INSERT INTO skewed SELECT CASE WHEN i % 10 < 7 THEN 500 ELSE i % 1000 END, i FROM generate_series(1, 50000) i;
SELECT dsqos.flush();
SQL
is(sql(q{SELECT share BETWEEN 0.62 AND 0.78 FROM dsqos.histogram('skewed', 'n') WHERE low = '500'}),
	't', 'a common value has a bucket of its own');
is( sql(<<~'SQL'), '4|1024|t', 'every part of a load is sampled, within a bound');
	SELECT count(*), sum(sampled), min(high::int) BETWEEN 8000 AND 22000 FROM dsqos.histogram('skewed', 'serial', 4)
	SQL
sql('INSERT INTO skewed SELECT -1, 0 FROM generate_series(1, 450000); SELECT dsqos.flush()');
is(sql(q{SELECT share > 0.84 FROM dsqos.histogram('skewed', 'n') WHERE low = '-1'}), 't', 'new values take over');

# A backlog's batches meet each of 200 costly keys many times, and a reservation's far less often.
sql(<<'SQL');
SELECT dsqos.create_stream('keyed', 'k int');
CREATE TABLE sums (k int PRIMARY KEY, n bigint);
SELECT dsqos.create_action('per_key', $$
    INSERT INTO sums SELECT k, count(*) FROM keyed GROUP BY k
    ON CONFLICT (k) DO UPDATE SET n = sums.n + length(md5(repeat('x', 5000 + EXCLUDED.k)))$$);
INSERT INTO keyed SELECT i % 200 FROM generate_series(1, 500000) i;
SELECT dsqos.flush();
SQL
cmp_ok(sql(<<~'SQL'), '>', 0.85, 'a negotiation pays for the keys that its batches will touch');
	SELECT cpu_share * extract(epoch FROM period) * 1e6
	       / (cost_per_row_us * 200 * (1 - 0.995 ^ batch_rows))
	FROM dsqos.negotiate('keyed', 1000, '10 ms'), dsqos.profile('per_key')
	WHERE operator LIKE 'Insert%'
	SQL

done_testing();
