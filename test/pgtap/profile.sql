-- dsqos.profile() on a pipeline whose selectivities and main cost are known.
SELECT no_plan();

SELECT dsqos.create_stream('s', 'n int');
CREATE TABLE copies (n int);
SELECT dsqos.create_action('copies', $$
    INSERT INTO copies SELECT n FROM s, generate_series(n, n + 2) WHERE n % 4 = 0$$);
SELECT dsqos.create_action('slow', 'SELECT pg_sleep(0.002) FROM s WHERE n % 400 = 0');
SELECT is_empty($$SELECT dsqos.profile('copies')$$, 'there is no profile before the first batch');

INSERT INTO s SELECT 400 FROM generate_series(1, 20);
SELECT dsqos.flush();
SELECT ok(pipeline_cost_us >= 2000, 'a row costs at least its sleep')
FROM dsqos.profile('slow') WHERE step = 1;

SELECT dsqos.drop_query('slow');
INSERT INTO s SELECT generate_series(1, 40000);
SELECT dsqos.flush();
CREATE TABLE measured AS SELECT * FROM dsqos.profile('copies');
SELECT results_eq('SELECT operator FROM measured ORDER BY step',
    ARRAY['Batch Scan', 'Function Scan', 'Nested Loop', 'Insert on copies', 'Start and finish'],
    'operators come in the order that rows pass them');
SELECT ok(abs(selectivity - 0.25) < 0.05, 'the filter passes a quarter') FROM measured WHERE step = 1;
SELECT is(round(selectivity::numeric, 6), 3.0, 'the join triples') FROM measured WHERE step = 3;
SELECT ok(abs(reach - 0.75) < 0.15, 'so three quarters reach the insert') FROM measured WHERE step = 4;
SELECT ok(abs(sum(reach * cost_per_row_us) / min(pipeline_cost_us) - 1) < 1e-9,
          'the pipeline costs the sum of its operators')
FROM measured;
SELECT throws_ok($$SELECT dsqos.profile('missing')$$, '42704', NULL, 'an unknown query is an error');

SELECT * FROM finish();
