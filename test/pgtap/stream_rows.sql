-- Waiting rows: their values, changing them, and how they are counted.
SELECT no_plan();
SET client_min_messages = warning;

CREATE FUNCTION counts(s regclass) RETURNS text LANGUAGE sql RETURN (
    SELECT format('%s arrived, %s processed, %s removed, %s waiting', arrived, processed, removed, backlog)
    FROM dsqos_stats WHERE stream = s);
CREATE TABLE seen (n int, note text);
SELECT dsqos.create_stream('s', 'n int, note text'),
       dsqos.create_action('copy', 'INSERT INTO seen SELECT n, note FROM s') \gset
SELECT dsqos.pause('s') \gset

INSERT INTO s SELECT generate_series(1, 1000);
SELECT is(count(*), 1000::bigint, 'SELECT shows the rows waiting') FROM s;
DELETE FROM s WHERE n % 10 = 0;
SELECT is(counts('s'), '1000 arrived, 0 processed, 100 removed, 900 waiting', 'DELETE');
BEGIN;
DELETE FROM s;
ROLLBACK;
UPDATE s SET note = repeat('x', 100) WHERE n % 10 = 1;
UPDATE s SET note = 'again' WHERE n = 1;
SELECT is(counts('s'), '1000 arrived, 0 processed, 100 removed, 900 waiting', 'UPDATE counts nothing');
VACUUM FULL s;
SELECT is(counts('s'), '1000 arrived, 0 processed, 100 removed, 900 waiting', 'nor does VACUUM FULL');
CREATE TABLE waiting AS TABLE s;
SELECT dsqos.resume('s') \gset
SELECT dsqos.flush() \gset
SELECT bag_eq('TABLE seen', 'TABLE waiting', 'the query sees the rows as they were left');
SELECT is(counts('s'), '1000 arrived, 900 processed, 100 removed, 0 waiting', 'each once');

TRUNCATE seen;
SELECT dsqos.pause('s'), dsqos.reset_stats() \gset
INSERT INTO s SELECT generate_series(1, 500);
TRUNCATE s;
SELECT is(counts('s'), '500 arrived, 0 processed, 500 removed, 0 waiting', 'TRUNCATE');
INSERT INTO s VALUES (1), (2);
BEGIN;
INSERT INTO s VALUES (3);
TRUNCATE s;
INSERT INTO s VALUES (4), (5), (6);
DELETE FROM s WHERE n = 5;
UPDATE s SET n = 7 WHERE n = 6;
SELECT dsqos.resume('s') \gset
COMMIT;
SELECT dsqos.flush() \gset
SELECT bag_eq('SELECT n FROM seen', 'VALUES (4), (7)', 'all of these in one transaction');
SELECT is(counts('s'), '506 arrived, 2 processed, 504 removed, 0 waiting', 'are counted too');

-- Rows of every physical shape, beside an ordinary table that is altered in the same way.
CREATE TABLE plain (a int, b text, c bool, d int2, e numeric, f int[], g float8, h text DEFAULT 'h');
CREATE TABLE copied (r jsonb);
SELECT dsqos.create_stream('wide', 'LIKE plain INCLUDING DEFAULTS') \gset
SELECT setseed(0.5) \gset
INSERT INTO plain
SELECT nullif(n % 3, 0), CASE n % 4 WHEN 1 THEN 'b' WHEN 2 THEN repeat('compressed', 3000) WHEN 3 THEN toasted END,
       nullif(n % 5 = 0, n % 2 = 0), nullif(n % 7, 0), nullif(n % 2, 0) / 3.0, ARRAY[n, NULL], n / 7.0
FROM generate_series(1, 200) n,
     (SELECT string_agg(md5(random()::text), '') AS toasted FROM generate_series(1, 500)) t;
INSERT INTO plain (h) VALUES (NULL);
INSERT INTO wide TABLE plain;
ALTER TABLE plain ADD i int DEFAULT 9, ADD j text, DROP d;
ALTER TABLE wide ADD i int DEFAULT 9, ADD j text, DROP d;
WITH more AS (INSERT INTO wide SELECT * FROM plain RETURNING *) INSERT INTO plain TABLE more;
SELECT ok(pg_relation_size(reltoastrelid) > 0, 'some values are out of line') FROM pg_class WHERE relname = 'wide';
SELECT dsqos.create_action('copy_wide', 'INSERT INTO copied SELECT to_jsonb(wide) FROM wide') \gset
SELECT dsqos.flush() \gset
SELECT bag_eq('SELECT md5(r::text) FROM copied', 'SELECT md5(to_jsonb(plain)::text) FROM plain',
              'toasted, null, added and dropped columns');

CREATE TABLE weights (n int, weight float8);
SELECT dsqos.create_stream('sampled', 'n int, w numeric', weight_column => 'w'),
       dsqos.create_action('weigh', 'INSERT INTO weights SELECT n, dsqos.weight() FROM sampled') \gset
COPY sampled FROM STDIN;
1	2.5
2	\N
3	0
\.
SELECT dsqos.flush() \gset
SELECT results_eq('TABLE weights', 'VALUES (1, 2.5::float8), (2, 1), (3, 0)',
                  'weight_column gives the weight, and NULL is 1');

-- Thresholds on decimals and large integers, where floating point would be just off.
CREATE TABLE passed (source text, v text);
SELECT dsqos.create_stream('cents', 'v numeric', update_column => 'v', update_delta => 0.01),
       dsqos.create_stream('percent', 'v int', update_column => 'v', update_change => 0.07),
       dsqos.create_stream('huge', 'v bigint', update_column => 'v', update_delta => 1),
       dsqos.create_stream('odd', 'v float8', update_column => 'v', update_delta => 1) \gset
SELECT count(dsqos.create_action('pass_' || s, format('INSERT INTO passed SELECT %L, v FROM %I', s, s)))
FROM unnest('{cents,percent,huge,odd}'::text[]) s \gset
INSERT INTO cents VALUES (10.00), (10.01), (10.019), (10.02), (10.02), (10.01);
INSERT INTO percent VALUES (100), (106), (107), (107);
INSERT INTO huge VALUES (9007199254740992), (9007199254740993);
INSERT INTO odd VALUES (1), ('NaN'), (1), (1.5), (NULL), (NULL), (1), ('Infinity'), (1);
SELECT dsqos.flush() \gset
SELECT is(ARRAY(SELECT v FROM passed WHERE source = s), expected::text[], 'threshold on ' || s)
FROM (VALUES ('cents', '{10.00,10.01,10.02,10.01}'), ('percent', '{100,107}'),
             ('huge', '{9007199254740992,9007199254740993}'),
             ('odd', '{1,NaN,1,NULL,1,Infinity,1}')) v (s, expected);

SELECT * FROM finish();
