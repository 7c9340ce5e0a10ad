-- A query sees and does only what its owner may.
SELECT no_plan();
SET client_min_messages = warning;

CREATE ROLE action_author;
CREATE ROLE action_stranger;
GRANT USAGE ON SCHEMA dsqos TO action_author, action_stranger;
SELECT dsqos.create_stream('orders', 'id int, region text, secret text');
SELECT dsqos.create_stream('hidden', 'id int, secret text');
CREATE VIEW shown AS SELECT id FROM hidden WHERE id > 0;
CREATE TABLE copies (query text, id int, who text DEFAULT current_user);
CREATE TABLE closed (id int);
CREATE TABLE regions (region text);
INSERT INTO regions VALUES ('north');
GRANT INSERT ON copies TO action_author, action_stranger;
GRANT SELECT (id, region) ON orders TO action_author;
GRANT SELECT ON shown, regions TO action_author;
ALTER TABLE orders ENABLE ROW LEVEL SECURITY;
CREATE POLICY by_region ON orders TO action_author
    USING (EXISTS (SELECT FROM regions r WHERE r.region = to_jsonb(orders) ->> 'region'));

SET ROLE action_stranger;
SELECT throws_ok($$SELECT dsqos.create_action('a', 'SELECT 1 FROM orders')$$, '42501', NULL,
                 'a stream needs SELECT');

SET ROLE action_author;
SELECT throws_ok($$SELECT dsqos.create_action('a', 'SELECT secret FROM orders')$$, '42501', NULL,
                 'so does each column');
SELECT throws_ok($$SELECT dsqos.create_action('a', 'SELECT orders FROM orders')$$, '42501', NULL,
                 'and the whole row');
SELECT throws_ok($$SELECT dsqos.create_action('a', 'SELECT a.secret FROM orders a, orders b', '1 s')$$,
                 '42501', NULL, 'in a join too');
SELECT throws_ok($$SELECT dsqos.create_action('a', 'INSERT INTO closed SELECT id FROM orders')$$,
                 '42501', NULL, 'a target needs its right');
SELECT dsqos.create_action('copies', $$INSERT INTO copies SELECT 'policy', id FROM orders$$);
SELECT dsqos.create_action('by_view', $$INSERT INTO copies SELECT 'view', id FROM shown$$);
SELECT dsqos.create_action('joined', $$
    INSERT INTO copies SELECT 'join', a.id * 10 + b.id FROM orders a JOIN orders b ON a.id < b.id$$,
    window_rows => 10);
SELECT throws_ok($$TABLE dsqos_store.query_1_window_0_0$$, '42501', NULL, 'the store is closed to owners');

RESET ROLE;
INSERT INTO orders VALUES (1, 'north', 'x'), (2, 'south', 'y'), (3, 'north', 'z');
INSERT INTO hidden VALUES (-1, 'x'), (4, 'y');
SELECT dsqos.flush();
SELECT bag_eq('SELECT query, id FROM copies',
              $$VALUES ('policy', 1), ('policy', 3), ('view', 4), ('join', 13)$$,
              'row security and views hide rows from queries');
SELECT set_eq('SELECT who FROM copies', ARRAY['action_author'], 'queries run as their owner');

SET ROLE action_stranger;
SELECT throws_ok($$SELECT dsqos.drop_query('copies')$$, '42501', NULL, 'only the owner drops a query');
SELECT throws_ok($$SELECT dsqos.profile('copies')$$, '42501', NULL, 'or sees its profile');
RESET ROLE;
GRANT pg_monitor TO action_stranger;
SET ROLE action_stranger;
SELECT isnt_empty($$SELECT dsqos.profile('copies')$$, 'pg_monitor sees it too');
RESET ROLE;

TRUNCATE copies;
REVOKE SELECT ON shown FROM action_author;
INSERT INTO hidden VALUES (5, 'x');
SELECT dsqos.flush();
SELECT is_empty('TABLE copies', 'a revoked right stops a cached plan');

SELECT throws_ok('DROP ROLE action_author', '2BP01', NULL, 'the owner of a query cannot be dropped');
DROP OWNED BY action_author, action_stranger;
DROP ROLE action_author, action_stranger;
SELECT is_empty('TABLE dsqos_queries', 'DROP OWNED drops queries');

SELECT * FROM finish();
