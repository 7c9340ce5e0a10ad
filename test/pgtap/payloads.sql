-- How a channel's payloads become rows, or dead letters.
SELECT no_plan();
SET client_min_messages = warning;

CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CREATE TYPE pair AS (x int, y text);
SELECT dsqos.create_stream('s', $$
    id int GENERATED ALWAYS AS IDENTITY, n int NOT NULL DEFAULT 7, "userName" varchar(5),
    "Twin" int, "twin" int, tags text[], doc jsonb, place pair, amount positive, day date,
    twice int GENERATED ALWAYS AS (n * 2) STORED$$, channel => 'feed') \gset
CREATE TABLE seen (r jsonb, place serial);
SELECT dsqos.create_action('copy',
    $$INSERT INTO seen SELECT jsonb_strip_nulls(to_jsonb(s)) - 'id' - 'twice' FROM s$$) \gset

CREATE TABLE good (payload text, expected jsonb, place serial);
INSERT INTO good VALUES
    ('{}', '[{"n": 7}]'),
    ('{"n": 1, "unknown": {"n": 2}}', '[{"n": 1}]'),
    ('{"N": 2, "USERNAME": "ann"}', '[{"n": 2, "userName": "ann"}]'),
    ('{"N": 0, "n": 3}', '[{"n": 3}]'),
    ('{"Twin": 1, "twin": 2}', '[{"n": 7, "Twin": 1, "twin": 2}]'),
    ('[{"n": 4}, {"twin": 5}, {"n": 6}]', '[{"n": 4}, {"n": 7, "twin": 5}, {"n": 6}]'),
    ('[]', '[]'),
    ('{"n": "8", "userName": 9, "twin": null}', '[{"n": 8, "userName": "9"}]'),
    ('{"n": 10.0, "amount": 1.10e2}', '[{"n": 10, "amount": 110}]'),
    ('{"id": 0, "twice": 0}', '[{"n": 7}]'),
    (E' \r\n{"day": "2024-02-29"}\r\n', '[{"n": 7, "day": "2024-02-29"}]'),
    ('{"userName": "'');--"}', '[{"n": 7, "userName": "'');--"}]'),
    ('{"tags": ["a", "b"], "doc": {"a": [1.0]}, "place": {"x": 1, "y": "z"}}',
     '[{"n": 7, "tags": ["a", "b"], "doc": {"a": [1.0]}, "place": {"x": 1, "y": "z"}}]');
INSERT INTO good SELECT convert_from('\xefbbbf', 'UTF8') || '{"n": 11}', '[{"n": 11}]'
WHERE getdatabaseencoding() IN ('UTF8', 'SQL_ASCII');

CREATE TABLE bad (payload text, sqlstate text, cause text, place serial);
INSERT INTO bad VALUES
    ('', '22P02', 'json'),
    ('not json', '22P02', 'Token "not" is invalid'),
    ('{"n": 1', '22P02', 'ended unexpectedly'),
    ('{"n": 1} {"n": 2}', '22P02', 'Expected end of input'),
    ('12', '22023', 'object or an array of objects'),
    ('null', '22023', 'object or an array of objects'),
    ('[{"n": 1}, [{"n": 2}]]', '22023', 'object or an array of objects'),
    ('[{"n": 1}, {"n": "one"}]', '22P02', 'integer: "one"'),
    ('{"n": 1.5}', '22P02', 'integer: "1.5"'),
    ('{"n": 3000000000}', '22003', 'out of range'),
    ('{"n": {"n": 1}}', '22P02', 'integer'),
    ('{"n": null}', '23502', 'column "n"'),
    ('{"userName": "too long"}', '22001', 'too long'),
    ('{"amount": 0}', '23514', 'positive'),
    ('{"tags": 1}', '22P02', 'array'),
    ('{"day": "2023-02-29"}', '22008', '2023-02-29'),
    ('{"TWIN": 1}', '42702', 'could mean column "Twin" or "twin"'),
    ('{"USERNAME": "a", "username": "b"}', '42701', 'two keys'),
    ('{"doc": ' || repeat('[', 3000) || repeat(']', 3000) || '}', '54000', 'nested');

SELECT count(pg_notify('feed', payload))
FROM (SELECT payload, place FROM good UNION ALL SELECT payload, place FROM bad ORDER BY place) p \gset
SELECT dsqos.flush() \gset
SELECT results_eq('SELECT r FROM seen ORDER BY place',
                  'SELECT r FROM good, jsonb_array_elements(expected) WITH ORDINALITY e (r, i) ORDER BY place, i',
                  'good payloads are stored in order, and no part of a bad one');
SELECT matches(d.sqlstate || ' ' || d.message, '^' || b.sqlstate || '.*' || b.cause, 'bad: ' || left(payload, 40))
FROM bad b LEFT JOIN dsqos_dead_letters d USING (payload);
SELECT is((rejected, failed, arrived), ((SELECT count(*) FROM bad), 0::bigint, (SELECT count(*) FROM seen)),
          'bad payloads count as rejected') FROM dsqos_stats;
SELECT is(dsqos.discard('s'), count(*), 'and can be discarded') FROM bad;

-- Two streams share a channel, and each takes what fits it.
SELECT dsqos.create_stream('small', 'n text', channel => 'feed', max_backlog => 2) \gset
TRUNCATE seen;
NOTIFY feed, '{"n": 1}';
NOTIFY feed, '{"n": "two"}';
SELECT dsqos.flush() \gset
NOTIFY feed, '{"n": 3}';
SELECT dsqos.flush() \gset
SELECT results_eq('TABLE small', $$VALUES ('1'), ('two')$$, 'a shared channel feeds one stream');
SELECT results_eq($$SELECT r ->> 'n' FROM seen$$, $$VALUES ('1'), ('3')$$, 'and the other');
SELECT results_eq($$SELECT sqlstate, payload FROM dsqos_dead_letters WHERE stream = 'small'::regclass$$,
                  $$VALUES ('53400', '{"n": 3}')$$, 'a full stream turns a payload away');

TRUNCATE seen;
NOTIFY feed, '{"n": 1}';
SELECT dsqos.alter_stream('s', channel => 'New feed') \gset
NOTIFY feed, '{"n": -1}';
NOTIFY "New feed", '{"n": 2}';
NOTIFY "new feed", '{"n": -2}';
BEGIN;
SELECT dsqos.alter_stream('s', channel => 'undone') \gset
ROLLBACK;
NOTIFY undone, '{"n": -3}';
NOTIFY "New feed", '{"n": 3}';
SELECT dsqos.alter_stream('s', reset => '{channel}') \gset
NOTIFY "New feed", '{"n": -4}';
SELECT dsqos.flush() \gset
SELECT results_eq($$SELECT (r -> 'n')::int FROM seen ORDER BY place$$, 'VALUES (1), (2), (3)',
                  'a change of channel takes effect exactly at its commit');

-- Names and times as other programs write them.
SELECT dsqos.create_stream('loose', $$n int, device_id int, at timestamptz, local timestamp, ab_c int, a_bc int$$,
                           channel => 'loose') \gset
CREATE TABLE spellings (n serial, fields text, device_id int, at timestamptz);
INSERT INTO spellings (fields, device_id) VALUES
    ('"deviceId": 7', 7), ('"Device ID": 7', 7), ('"device-id": "7"', 7), ('"device": 7', NULL), ('"": 7', NULL),
    ('"deviceId": 1, "device_id": 7', 7), ('"deviceId": 1, "device.id": 2, "DEVICE_ID": 7', 7),
    ('"abc": 0, "ab_c": 1, "a_bc": 2', NULL);
INSERT INTO spellings (fields, at) VALUES
    ('"at": 1706693400', to_timestamp(1706693400)), ('"at": 1706693400.25', to_timestamp(1706693400.25)),
    ('"at": 1706693400250', to_timestamp(1706693400.25)), ('"at": "1706693400250"', to_timestamp(1706693400.25)),
    ('"at": 1.70669340025E12', to_timestamp(1706693400.25)), ('"@at": 1706690101', to_timestamp(1706690101)),
    ('"at": 1706693400000001', '2024-01-31 09:30:00.000001Z'),
    ('"at": 1706693400000001900', '2024-01-31 09:30:00.000002Z'),
    ('"at": 20240131', '2024-01-31'), ('"at": "20240131"', '2024-01-31'), ('"at": "infinity"', 'infinity'),
    ('"at": "2024-01-31T10:30:00+01:00"', to_timestamp(1706693400));
SELECT count(pg_notify('loose', format('{"n": %s, %s}', n, fields))) FROM spellings \gset
NOTIFY loose, '{"n": -1, "local": 1706693400000}';
NOTIFY loose, '{"at": 0}';
NOTIFY loose, '{"at": 1e400}';
NOTIFY loose, '{"n": -2, "abc": 1}';
NOTIFY loose, '{"n": -3, "deviceId": 1, "device-id": 2}';
NOTIFY loose, '{}';
SELECT dsqos.flush() \gset
SELECT is((l.n, l.device_id, l.at), (s.n, s.device_id, s.at), s.fields) FROM spellings s LEFT JOIN loose l USING (n);
SELECT is((SELECT local FROM loose WHERE n = -1), '2024-01-31 09:30', 'an epoch time without a zone is in UTC');
SELECT results_eq($$SELECT left(sqlstate, 2) FROM dsqos_dead_letters WHERE stream = 'loose'::regclass ORDER BY id$$,
                  $$VALUES ('22'), ('22')$$, 'other numbers are rejected');
SELECT results_eq('SELECT n, num_nonnulls(device_id, ab_c, a_bc) FROM loose WHERE n < -1 ORDER BY n',
                  'VALUES (-3, 0), (-2, 0)', 'keys whose loose fit is in doubt are ignored');

SELECT is(count(*), 0::bigint, 'a key that fits, or no key, raises no event')
FROM dsqos_stats_events WHERE kind = 'unmatched_keys' AND stream = 'loose'::regclass;
NOTIFY loose, '{"payload": {"v": 2}, "topic": "a"}';
SELECT dsqos.flush() \gset
SELECT is(count(*), 2::bigint, 'a payload of which no key fits is stored') FROM loose WHERE loose IS NULL;
SELECT matches(max(detail), ': "topic", "payload"$', 'and an event names its keys')
FROM dsqos_stats_events WHERE kind = 'unmatched_keys' AND stream = 'loose'::regclass;

SELECT * FROM finish();
