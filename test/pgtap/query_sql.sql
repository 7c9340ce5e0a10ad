-- dsqos_queries.sql runs today, and is the user's own text for as long as that does.
SET client_min_messages = warning;
SELECT no_plan();

CREATE SCHEMA app;
CREATE TABLE app.totals (k int PRIMARY KEY, n bigint);
CREATE FUNCTION app.twice(int) RETURNS int IMMUTABLE RETURN $1 * 2;
SELECT dsqos.create_stream('app.s', 'k int, x int, y int');

CREATE TABLE given (name text, sql text);
INSERT INTO given VALUES
    ('v', 'select k, sum(app.twice(x)) as n from app.s group by k -- mine'),
    ('a', 'insert into app.totals select k, sum(app.twice(x)) from app.s group by k
           on conflict (k) do update set n = totals.n + excluded.n'),
    ('m', 'merge into app.totals t using app.s on t.k = s.k when matched then update set n = app.twice(x)');
SELECT dsqos.create_view(name, sql) FROM given WHERE name = 'v';
SELECT dsqos.create_action(name, sql) FROM given WHERE name <> 'v';

ALTER TABLE app.s ADD z int;
ALTER TABLE app.s RENAME y TO unused;
SELECT bag_eq('SELECT name, sql FROM dsqos_queries', 'TABLE given', 'other changes leave the text alone');

ALTER TABLE app.s RENAME x TO old_x;
ALTER TABLE app.s RENAME z TO x;
SELECT matches(sql, 'old_x', name || ' is not misled by a new column of the old name') FROM dsqos_queries;

CREATE FUNCTION runs_after(change text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE change;
    RETURN lives_ok('SELECT dsqos.alter_query(name, sql) FROM dsqos_queries', 'it runs after ' || change);
END $$;
SELECT runs_after('ALTER TABLE app.s RENAME old_x TO amount');
SELECT runs_after('ALTER TABLE app.totals RENAME TO sums');
SELECT runs_after('ALTER TABLE app.s RENAME TO events');
SELECT runs_after('ALTER FUNCTION app.twice RENAME TO doubled');
SELECT runs_after('ALTER SCHEMA app RENAME TO "My App"');

CREATE TYPE mood AS ENUM ('ok');
SELECT dsqos.create_view('moods', $$SELECT count(*), '{ok}'::mood[] AS m FROM "My App".events$$);
ALTER TYPE mood RENAME TO feeling;
CREATE ROLE query_sql_reader IN ROLE pg_monitor;
SET ROLE query_sql_reader;
CREATE TEMP SEQUENCE checks;
CREATE DOMAIN pg_temp.mood AS text CHECK (nextval('checks') > 0);
SELECT matches(sql, 'feeling', 'another role sees the names of today') FROM dsqos_queries WHERE name::text = 'moods';
SELECT ok(NOT is_called, 'and its own type of the old name is not run as the owner') FROM checks;
RESET ROLE;
DROP OWNED BY query_sql_reader;
DROP ROLE query_sql_reader;

SELECT * FROM finish();
