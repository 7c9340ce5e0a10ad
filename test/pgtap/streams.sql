-- Defining streams: options, defaults, migrations and flush.
SELECT no_plan();
SET client_min_messages = warning;

CREATE VIEW options AS
SELECT stream, jsonb_strip_nulls(to_jsonb(s) - '{stream,owner}'::text[]) AS options FROM dsqos_streams s;
CREATE FUNCTION options_of(regclass) RETURNS jsonb LANGUAGE sql
RETURN (SELECT options FROM options WHERE stream = $1);
CREATE TABLE expected AS SELECT
    jsonb '{"logged": false, "paused": false, "deadline": "00:00:01", "max_loss": 0, "priority": 1,
        "on_miss": "process", "batch_timeout": "00:00:05", "max_backlog": 10000000,
        "on_full": "wait", "min_frequency": 1, "loss_step": 0.1, "frequency_step": 0.1,
        "step_mode": "linear"}' AS defaults,
    jsonb '{"deadline": "00:00:02", "max_loss": 0.3, "priority": 4, "on_miss": "drop",
        "channel": "Odd channel", "weight_column": "w", "batch_timeout": "00:00:06",
        "max_backlog": 7, "on_full": "error", "update_key": ["k", "w"], "update_column": "n",
        "update_delta": 8, "update_interval": "00:00:09", "min_frequency": 0.5, "loss_step": 0.2,
        "frequency_step": 0.25, "step_mode": "geometric"}' AS given;
SELECT string_agg(format('%s => %L', key, translate(value, '[]', '{}')), ', ') AS given
FROM expected, jsonb_each_text(given) \gset

SELECT dsqos.create_stream('s', 'n int, k text, w float8') \gset
SELECT is(options_of('s'), defaults, 'the defaults') FROM expected;
SELECT columns_are('s', '{n,k,w}'::name[], 'a stream has just its own columns');

CREATE UNLOGGED TABLE attached (n int, k text, w float8);
SELECT dsqos.create_stream('created', 'LIKE attached', :given), dsqos.attach_stream('attached', :given),
       dsqos.alter_stream('s', :given) \gset
SELECT is(options, defaults || given, stream || ' has every option given') FROM options, expected;

SELECT dsqos.alter_stream('s', priority => 5, deadline => NULL, reset => '{channel,on_miss}') \gset
SELECT is(options_of('s'), (defaults || given || '{"priority": 5, "on_miss": "process"}') - 'channel',
          'options not named stay as they are') FROM expected;
SELECT dsqos.alter_stream('s', update_change => 0.5, reset => '{update_delta}') \gset
SELECT is((update_change, update_delta), (0.5::float8, NULL::float8), 'one threshold replaces the other')
FROM dsqos_stats WHERE stream = 's'::regclass;
SELECT dsqos.alter_stream('s', reset => ARRAY(SELECT jsonb_object_keys(given)) || '{update_change}')
FROM expected \gset
SELECT is(options_of('s'), defaults, 'reset restores every default') FROM expected;

SELECT is(dsqos.create_stream('s', 'other int', max_loss => 1, if_not_exists => true), 's',
          'if_not_exists returns the stream');
SELECT dsqos.attach_stream('s', max_loss => 1, if_not_exists => true) \gset
SELECT is(options_of('s'), defaults, 'and changes nothing') FROM expected;
SELECT lives_ok(format('SELECT dsqos.drop_stream(%s, if_exists => true)', name), 'if_exists: ' || name)
FROM unnest(ARRAY[$$'absent'$$, $$'absent.absent'$$, $$to_regclass('absent')$$]) name;

CREATE SCHEMA "Odd schema";
SELECT dsqos.create_stream('"Odd schema"."select.a""b"', '"from" serial -- a comment', logged => true) \gset
SELECT is(options_of('"Odd schema"."select.a""b"') -> 'logged', 'true', 'odd names, and logged');
SELECT dsqos.drop_stream('"Odd schema"."select.a""b"'), dsqos.drop_stream('created'::regclass) \gset
DROP TABLE attached;
SELECT results_eq('SELECT stream::text FROM dsqos.stream', $$VALUES ('s')$$, 'either way of dropping');

-- Each call rolls back whole, and the stream goes on working.
CREATE TABLE seen (n int);
CREATE TABLE plain (n int);
SELECT dsqos.create_action('copy', 'INSERT INTO seen SELECT n FROM s') \gset
CREATE TABLE before AS SELECT * FROM options;
BEGIN;
SELECT dsqos.create_stream('undone', 'n int', channel => 'c'), dsqos.attach_stream('plain'),
       dsqos.alter_stream('s', :given), dsqos.pause('s') \gset
INSERT INTO undone VALUES (1);
SELECT dsqos.drop_stream('s', cascade => true) \gset
ROLLBACK;
BEGIN;
INSERT INTO s VALUES (1);
SAVEPOINT a;
SELECT dsqos.pause('s'), dsqos.attach_stream('plain') \gset
TRUNCATE s;
ROLLBACK TO a;
INSERT INTO s VALUES (2);
COMMIT;
INSERT INTO plain VALUES (1);
SELECT dsqos.flush('s') \gset
SELECT bag_eq('SELECT * FROM options', 'SELECT * FROM before', 'a rollback undoes every call');
SELECT hasnt_table('undone');
SELECT is_empty($$SELECT FROM pg_index WHERE indrelid = 'plain'::regclass$$, 'attaching left nothing');
SELECT results_eq('TABLE seen', 'VALUES (1), (2)', 'the stream still runs');

-- One migration makes a chain and feeds it. The second link is made by a trigger.
BEGIN;
SELECT dsqos.create_stream('second', 'n int', deadline => '1 hour'),
       dsqos.create_stream('third', 'n int', deadline => '1 hour') \gset
CREATE TABLE relay (n int);
CREATE FUNCTION relay() RETURNS trigger LANGUAGE plpgsql AS
$$ BEGIN INSERT INTO third VALUES (NEW.n); RETURN NULL; END $$;
CREATE TRIGGER relay BEFORE INSERT ON relay FOR EACH ROW EXECUTE FUNCTION relay();
SELECT dsqos.create_action('to_second', 'INSERT INTO second SELECT n FROM s'),
       dsqos.create_action('to_third', 'INSERT INTO relay SELECT n FROM second'),
       dsqos.create_action('slowly', 'INSERT INTO seen SELECT -n FROM third, pg_sleep(0.2)') \gset
INSERT INTO s VALUES (3);
COMMIT;
SELECT dsqos.flush('s') \gset
SELECT results_eq('TABLE seen', 'VALUES (1), (2), (3), (-3)', 'flush waits for the whole chain');

SELECT dsqos.pause('second') \gset
INSERT INTO s VALUES (4);
SELECT dsqos.flush('s'), dsqos.flush() \gset
SELECT results_eq('TABLE second', 'VALUES (4)', 'flush passes over a paused stream downstream');
BEGIN;
INSERT INTO s VALUES (5);
SELECT lives_ok($$SELECT dsqos.flush('third')$$, 'work on another stream does not stop a flush');
COMMIT;
SELECT dsqos.flush() \gset

SELECT results_eq($$SELECT rows_in, rows_out, errors, state FROM dsqos_stats_queries WHERE name = 'copy'$$,
                  $$VALUES (5::bigint, 5::bigint, 0::bigint, 'running')$$, 'a query has counters');
SELECT dsqos.reset_stats() \gset
SELECT results_eq(
    $$SELECT stream::text, arrived::int, processed::int, backlog::int, latency_max_ms FROM dsqos_stats ORDER BY 1$$,
    $$VALUES ('s', 0, 0, 0, NULL::float8), ('second', 2, 0, 2, NULL), ('third', 0, 0, 0, NULL)$$,
    'a reset sets arrived to backlog');
SELECT is(sum(batches + rows_in + rows_out), 0::numeric, 'and zeroes the queries') FROM dsqos_stats_queries;

SELECT dsqos.drop_stream('second', cascade => true) \gset
SELECT bag_eq('SELECT name FROM dsqos_queries', ARRAY['copy', 'slowly'],
              'cascade drops the queries that read or write it');

SELECT * FROM finish();
