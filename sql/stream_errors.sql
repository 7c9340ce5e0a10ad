-- What the stream functions refuse: the SQLSTATE, the message and the hint.
CREATE FUNCTION refusal(statement text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    hint text;
BEGIN
    EXECUTE statement;
    RETURN 'accepted';
EXCEPTION WHEN OTHERS THEN
    GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
    RETURN format(E'%s %s\n    %s', SQLSTATE, SQLERRM, coalesce(nullif(hint, ''), '(no hint)'));
END $$;
\pset format unaligned
\pset tuples_only on
SET intervalstyle = postgres;

SELECT dsqos.create_stream('s', 'n int, note text, doc json');
CREATE TABLE plain (n int, note text, doc json);

-- Options. The three functions that take them must agree.
SELECT CASE WHEN a = b AND replace(a, '"s"', '"plain"') = c THEN a ELSE 'they disagree: ' || o END
FROM unnest(ARRAY[
    $$deadline => '0'$$, $$deadline => '-1 s'$$, $$deadline => '1000 years'$$,
    $$max_loss => -0.1$$, $$max_loss => 1.01$$, $$max_loss => 'NaN'$$,
    $$priority => 0$$, $$priority => 'Infinity'$$,
    $$on_miss => 'skip'$$, $$on_full => 'drop'$$, $$step_mode => ''$$,
    $$channel => ''$$, $$channel => repeat('c', 64)$$, $$channel => 'dsqos_events'$$,
    $$weight_column => 'absent'$$, $$weight_column => 'note'$$, $$weight_column => 'ctid'$$,
    $$batch_timeout => '0.1 ms'$$, $$batch_timeout => '2 days'$$, $$max_backlog => 0$$,
    $$update_key => '{n,absent}'$$, $$update_key => '{NULL}'$$, $$update_key => '{doc}'$$,
    $$update_column => 'n'$$, $$update_delta => 1$$,
    $$update_column => 'n', update_delta => 1, update_change => 1$$,
    $$update_column => 'note', update_delta => 1$$,
    $$update_column => 'n', update_delta => -1$$,
    $$update_column => 'n', update_change => 'Infinity'$$,
    $$update_interval => '0'$$, $$min_frequency => 0$$, $$min_frequency => 2$$,
    $$loss_step => 0$$, $$frequency_step => 1.5$$]) o,
    refusal(format($$SELECT dsqos.alter_stream('s', %s)$$, o)) a,
    replace(refusal(format($$SELECT dsqos.create_stream('new', 'LIKE plain', %s)$$, o)),
            '"new"', '"s"') b,
    refusal(format($$SELECT dsqos.attach_stream('plain', %s)$$, o)) c;

-- Names and columns
SELECT refusal(format('SELECT dsqos.create_stream(%L, %L)', name, columns))
FROM (VALUES (NULL, 'n int'), ('', 'n int'), ('two words', 'n int'), ('a.b.c.d', 'n int'),
             ('absent.new', 'n int'), ('pg_temp.new', 'n int'), ('s', 'n int'), ('plain', 'n int'),
             ('new', NULL), ('new', ''), ('new', 'n'), ('new', 'n no_such_type'),
             ('new', 'n int, n int'), ('new', 'n int) INHERITS (plain'),
             ('new', 'n int); DROP TABLE plain; CREATE TABLE t (n int')) v (name, columns);

-- Tables that cannot be attached
CREATE TABLE filled AS SELECT 1 AS n;
CREATE VIEW a_view AS SELECT 1 AS n;
CREATE TEMPORARY TABLE passing (n int);
CREATE TABLE parted (n int) PARTITION BY LIST (n);
CREATE TABLE parent (n int);
CREATE TABLE child () INHERITS (parent);
CREATE TABLE referred (n int PRIMARY KEY);
CREATE TABLE referring (n int REFERENCES referred);
SELECT refusal(format('SELECT dsqos.attach_stream(%L)', name))
FROM unnest('{NULL,s,filled,a_view,passing,parted,parent,referred,dsqos.stream}'::text[]) name;

-- The other calls
SELECT refusal('SELECT dsqos.' || call) FROM unnest(ARRAY[
    $$alter_stream('plain')$$, $$pause('plain')$$, $$resume(NULL)$$, $$drop_stream('plain')$$,
    $$drop_stream('absent')$$, $$drop_stream('plain', if_exists => true)$$,
    $$alter_stream('s', reset => '{paused}')$$, $$alter_stream('s', reset => '{NULL}')$$,
    $$alter_stream('s', max_loss => 1, reset => '{max_loss}')$$,
    $$flush('plain')$$, $$flush('s')$$, $$flush(timeout => '-1 s')$$,
    $$flush(timeout => NULL)$$]) call;
SELECT dsqos.create_action('reader', 'SELECT count(*) FROM s');
SELECT refusal($$SELECT dsqos.drop_stream('s')$$);
SELECT refusal($$INSERT INTO s VALUES (1); SELECT dsqos.flush()$$);
SELECT refusal($$SELECT dsqos.alter_stream('s', priority => 2); SELECT dsqos.flush('s')$$);
SELECT dsqos.pause('s');
SELECT refusal($$SELECT dsqos.flush('s')$$);
BEGIN READ ONLY;
SELECT refusal('SELECT dsqos.' || call) FROM unnest(ARRAY[
    $$create_stream('new', 'n int')$$, $$attach_stream('plain')$$, $$alter_stream('s')$$,
    $$resume('s')$$, $$drop_stream('s')$$]) call;
COMMIT;

-- Nothing was half made.
SELECT to_regclass('new') IS NULL, relhasindex, relhastriggers FROM pg_class WHERE relname = 'plain';
SELECT stream, deadline, max_loss, priority, channel, update_column FROM dsqos_streams;
