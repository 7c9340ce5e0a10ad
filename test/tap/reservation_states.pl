# A reservation goes through steady, unsteady, adapted and refused, as its rate rises and
# falls and its selectivity changes.  Rows sleep, so their cost hardly depends on the machine.
use strict;
use warnings;

use Dsqos qw(start_node sql);
use Test::More;

my $node = start_node('main', conf => "dsqos.admission = off\ndsqos.workers = 2");

sql(<<'SQL');
CREATE TABLE done (rows bigint);
SELECT dsqos.create_stream('source', 'passes boolean', deadline => '4 s');
SELECT dsqos.create_stream('costly', 'passes boolean', deadline => '4 s');
SELECT dsqos.create_action('filter', 'INSERT INTO costly SELECT * FROM source WHERE passes');
SELECT dsqos.create_action('count', 'INSERT INTO done SELECT count(*) FROM source');
SELECT dsqos.create_action('work', 'SELECT pg_sleep(count(*) * 0.002) FROM costly');

-- Sends rows at a rate, one in so many of which pass the filter, until the condition holds.
CREATE SEQUENCE sent MINVALUE 0;
CREATE PROCEDURE feed(rate float8, one_in int, until text) LANGUAGE plpgsql AS $$
DECLARE
    started timestamptz := clock_timestamp();
    seconds float8;
    so_far int := 0;
    due int;
    reached boolean;
BEGIN
    LOOP
        seconds := extract(epoch FROM clock_timestamp() - started);
        due := rate * seconds;
        INSERT INTO source SELECT nextval('sent') % one_in = 0 FROM generate_series(so_far + 1, due);
        so_far := due;
        COMMIT;
        EXECUTE format('SELECT %s FROM dsqos_stats_reservations', until) INTO reached;
        EXIT WHEN reached;
        ASSERT seconds < 60, (SELECT r::text FROM dsqos_stats_reservations r);
        PERFORM pg_sleep(0.01);
    END LOOP;
END $$;

INSERT INTO source SELECT nextval('sent') % 10 = 0 FROM generate_series(1, 1500);
SELECT dsqos.flush();
SQL

my $last_event = 0;

# Checks that the condition comes about, and that these kinds of event announce it.
sub leads_to
{
	my ($feed, $events, $name) = @_;
	my ($status, undef, $errors) = $node->psql('postgres', "CALL feed($feed)");

	is($status, 0, $name) or diag $errors;
	like(sql(<<~"SQL"), $events, 'and says so');
		SELECT string_agg(replace(kind, 'reservation_', ''), ' ' ORDER BY id) FROM dsqos_stats_events
		WHERE id > $last_event AND kind LIKE 'reservation%' AND stream = 'source'::regclass
		SQL
	$last_event = sql('SELECT max(id) FROM dsqos_stats_events');
	return;
}

my $share = sql(q{SELECT cpu_share FROM dsqos.reserve('source', 500, '100 ms') WHERE granted});
ok($share > 0.1 && $share < 0.4, "50 rows a second at 2 ms need a little over a tenth: $share");
is(sql('SELECT steady, rate, adaptations, robustness FROM dsqos_stats_reservations'),
	't|500|0|Infinity', 'it starts steady');

leads_to(q{1500, 10, 'NOT steady AND overflows >= 3'}, qr/started unsteady/, 'a rising rate makes it unsteady');
leads_to(q{1500, 10, 'steady AND rate BETWEEN 1200 AND 1800 AND claimed_share > 0.27'},
	qr/adapted/, 'it takes more');
leads_to(q{100, 10, 'steady AND underflows >= 3 AND rate < 300 AND guaranteed_rate = 500'},
	qr/unsteady adapted/, 'a falling rate frees it');
is(sql("SELECT cpu_share < $share, claimed_share >= $share, robustness < 60 FROM dsqos_stats_reservations"),
	't|t|t', 'but the declared share stays claimed');

leads_to(q{500, 2, 'steady AND rate > 400 AND cpu_share > 0.38'},
	qr/unsteady adapted/, 'a higher selectivity needs a larger share');
leads_to(q{500, 1, $$state = 'refused'$$}, qr/unsteady lost/, 'until that is refused');
leads_to(q{500, 10, 'steady'}, qr/adapted/, 'it recovers');
leads_to(q{5000, 10, $$state = 'refused'$$}, qr/unsteady lost/, 'too high a rate is refused');

sql('SELECT dsqos.flush()');
is(sql('SELECT sum(rows) FROM done'), sql('SELECT last_value + 1 FROM sent'), 'no row was lost');
is(sql('SELECT max(worker) FROM dsqos_stats'), 0, 'the chain stayed on worker 0');
is(sql('SELECT dsqos.reset_stats(); SELECT overflows FROM dsqos_stats_reservations'), 0,
	'the counts can be reset');

done_testing();
