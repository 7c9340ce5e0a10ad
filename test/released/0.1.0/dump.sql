--
-- PostgreSQL database dump
--

-- Dumped from database version 15.20 (Debian 15.20-0+deb12u1)
-- Dumped by pg_dump version 15.20 (Debian 15.20-0+deb12u1)

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

CREATE EXTENSION IF NOT EXISTS dsqos WITH SCHEMA public;

COMMENT ON EXTENSION dsqos IS 'continuous SQL over streams, with deadlines and controlled load shedding';

CREATE SCHEMA noted;

ALTER SCHEMA noted OWNER TO keeper;

CREATE SCHEMA plain;

ALTER SCHEMA plain OWNER TO keeper;

CREATE SCHEMA watch;

ALTER SCHEMA watch OWNER TO keeper;

SET default_tablespace = '';

SET default_table_access_method = heap;

CREATE TABLE public.events (
    id integer,
    k integer,
    n numeric,
    x double precision,
    t text,
    doc jsonb,
    at timestamp with time zone,
    span interval
);

ALTER TABLE public.events OWNER TO keeper;

CREATE TABLE public.names (
    k integer NOT NULL,
    name text
);

ALTER TABLE public.names OWNER TO keeper;

CREATE FUNCTION dsqos_store.query_1() RETURNS void
    LANGUAGE sql
    BEGIN ATOMIC
 SELECT events.id,
     events.n,
     upper("left"(events.t, 5)) AS t,
     names.name
    FROM (public.events
      LEFT JOIN public.names USING (k))
   WHERE ((events.id % 4) > 0);
END;

ALTER FUNCTION dsqos_store.query_1() OWNER TO keeper;

CREATE FUNCTION dsqos_store.query_10() RETURNS void
    LANGUAGE sql
    BEGIN ATOMIC
 SELECT events.k,
     count(*) AS count,
     avg(events.n) AS mean,
     sum((events.id)::bigint) AS total,
     var_samp(events.n) AS var_samp,
     avg(events.id) AS mean_id,
     avg(events.x) AS mean_x,
     avg(events.span) AS mean_span,
     max(events.at) AS max,
     sum(events.n) FILTER (WHERE ((events.id % 2) = 0)) AS sum
    FROM public.events
   GROUP BY events.k;
END;

ALTER FUNCTION dsqos_store.query_10() OWNER TO keeper;

CREATE FUNCTION dsqos_store.query_11() RETURNS void
    LANGUAGE sql
    BEGIN ATOMIC
 SELECT events.k,
     count(*) AS count,
     avg(events.n) AS mean,
     sum((events.id)::bigint) AS total,
     var_samp(events.n) AS var_samp,
     avg(events.id) AS mean_id,
     avg(events.x) AS mean_x,
     avg(events.span) AS mean_span,
     max(events.at) AS max,
     sum(events.n) FILTER (WHERE ((events.id % 2) = 0)) AS sum
    FROM public.events
   GROUP BY events.k;
END;

ALTER FUNCTION dsqos_store.query_11() OWNER TO keeper;

CREATE FUNCTION dsqos_store.query_12() RETURNS void
    LANGUAGE sql
    BEGIN ATOMIC
 SELECT events.k,
     count(*) AS count,
     avg(events.n) AS mean,
     sum((events.id)::bigint) AS total,
     var_samp(events.n) AS var_samp,
     avg(events.id) AS mean_id,
     avg(events.x) AS mean_x,
     avg(events.span) AS mean_span,
     max(events.at) AS max,
     sum(events.n) FILTER (WHERE ((events.id % 2) = 0)) AS sum
    FROM public.events
   GROUP BY events.k;
END;

ALTER FUNCTION dsqos_store.query_12() OWNER TO keeper;

CREATE FUNCTION dsqos_store.query_13() RETURNS void
    LANGUAGE sql
    BEGIN ATOMIC
 SELECT count(*) AS count,
     sum(events.n) AS sum,
     min(events.id) AS min,
     bool_or((events.k = 3)) AS bool_or
    FROM public.events;
END;

ALTER FUNCTION dsqos_store.query_13() OWNER TO keeper;

CREATE FUNCTION dsqos_store.query_14() RETURNS void
    LANGUAGE sql
    BEGIN ATOMIC
 SELECT count(*) AS count,
     sum(events.n) AS sum,
     min(events.id) AS min,
     bool_or((events.k = 3)) AS bool_or
    FROM public.events;
END;

ALTER FUNCTION dsqos_store.query_14() OWNER TO keeper;

CREATE FUNCTION dsqos_store.query_15() RETURNS void
    LANGUAGE sql
    BEGIN ATOMIC
 SELECT count(*) AS count,
     sum(events.n) AS sum,
     min(events.id) AS min,
     bool_or((events.k = 3)) AS bool_or
    FROM public.events;
END;

ALTER FUNCTION dsqos_store.query_15() OWNER TO keeper;

CREATE FUNCTION dsqos_store.query_16() RETURNS void
    LANGUAGE sql
    BEGIN ATOMIC
 SELECT events.k,
     count(DISTINCT events.doc) AS count,
     sum(DISTINCT events.n) AS sum,
     count(DISTINCT ROW(events.n, events.doc)) AS pairs,
     avg(events.n) AS avg
    FROM public.events
   GROUP BY events.k;
END;

ALTER FUNCTION dsqos_store.query_16() OWNER TO keeper;

CREATE FUNCTION dsqos_store.query_17() RETURNS void
    LANGUAGE sql
    BEGIN ATOMIC
 SELECT events.k,
     count(DISTINCT events.doc) AS count,
     sum(DISTINCT events.n) AS sum,
     count(DISTINCT ROW(events.n, events.doc)) AS pairs,
     avg(events.n) AS avg
    FROM public.events
   GROUP BY events.k;
END;

ALTER FUNCTION dsqos_store.query_17() OWNER TO keeper;

CREATE FUNCTION dsqos_store.query_18() RETURNS void
    LANGUAGE sql
    BEGIN ATOMIC
 SELECT events.k,
     count(DISTINCT events.doc) AS count,
     sum(DISTINCT events.n) AS sum,
     count(DISTINCT ROW(events.n, events.doc)) AS pairs,
     avg(events.n) AS avg
    FROM public.events
   GROUP BY events.k;
END;

ALTER FUNCTION dsqos_store.query_18() OWNER TO keeper;

CREATE FUNCTION dsqos_store.query_19() RETURNS void
    LANGUAGE sql
    BEGIN ATOMIC
 SELECT events.t,
     events.doc,
     count(*) AS count
    FROM public.events
   GROUP BY events.t, events.doc;
END;

ALTER FUNCTION dsqos_store.query_19() OWNER TO keeper;

CREATE FUNCTION dsqos_store.query_2() RETURNS void
    LANGUAGE sql
    BEGIN ATOMIC
 SELECT events.id,
     events.n,
     upper("left"(events.t, 5)) AS t,
     names.name
    FROM (public.events
      LEFT JOIN public.names USING (k))
   WHERE ((events.id % 4) > 0);
END;

ALTER FUNCTION dsqos_store.query_2() OWNER TO keeper;

CREATE FUNCTION dsqos_store.query_20() RETURNS void
    LANGUAGE sql
    BEGIN ATOMIC
 SELECT count(DISTINCT events.t) AS count
    FROM public.events;
END;

ALTER FUNCTION dsqos_store.query_20() OWNER TO keeper;

CREATE FUNCTION dsqos_store.query_21() RETURNS void
    LANGUAGE sql
    BEGIN ATOMIC
 SELECT g.k,
     g.total,
     rank() OVER (ORDER BY g.total DESC) AS rank
    FROM ( SELECT events.k,
             sum(events.id) AS total
            FROM public.events
           GROUP BY events.k
          HAVING (count(*) > 1)) g
   ORDER BY g.total DESC, g.k
  LIMIT 3;
END;

ALTER FUNCTION dsqos_store.query_21() OWNER TO keeper;

CREATE TABLE public.asks (
    id integer,
    k integer,
    bids_before integer
);

ALTER TABLE public.asks OWNER TO keeper;

CREATE UNLOGGED TABLE public.bids (
    id integer,
    k integer,
    asks_before integer
);

ALTER TABLE public.bids OWNER TO keeper;

CREATE FUNCTION dsqos_store.query_22() RETURNS void
    LANGUAGE sql
    BEGIN ATOMIC
 SELECT u.k,
     count(*) AS count
    FROM ( SELECT asks.k
            FROM public.asks
         UNION ALL
          SELECT bids.k
            FROM public.bids) u
   GROUP BY u.k;
END;

ALTER FUNCTION dsqos_store.query_22() OWNER TO keeper;

CREATE FUNCTION dsqos_store.query_23() RETURNS void
    LANGUAGE sql
    BEGIN ATOMIC
 SELECT events.id
    FROM public.events;
END;

ALTER FUNCTION dsqos_store.query_23() OWNER TO keeper;

CREATE FUNCTION dsqos_store.query_24() RETURNS void
    LANGUAGE sql
    BEGIN ATOMIC
 SELECT events.k,
     count(*) AS count
    FROM public.events
   GROUP BY events.k;
END;

ALTER FUNCTION dsqos_store.query_24() OWNER TO keeper;

CREATE FUNCTION dsqos_store.query_25() RETURNS void
    LANGUAGE sql
    BEGIN ATOMIC
 SELECT events.at,
     count(*) AS count
    FROM public.events
   GROUP BY events.at;
END;

ALTER FUNCTION dsqos_store.query_25() OWNER TO keeper;

CREATE FUNCTION dsqos_store.query_26() RETURNS void
    LANGUAGE sql
    BEGIN ATOMIC
 SELECT events.id,
     events.at
    FROM public.events;
END;

ALTER FUNCTION dsqos_store.query_26() OWNER TO keeper;

CREATE FUNCTION dsqos_store.query_27() RETURNS void
    LANGUAGE sql
    BEGIN ATOMIC
 SELECT date_trunc('day'::text, events.at) AS day,
     date_trunc('day'::text, max(events.at)) AS read_day,
     count(*) AS count
    FROM public.events
   GROUP BY (date_trunc('day'::text, events.at));
END;

ALTER FUNCTION dsqos_store.query_27() OWNER TO keeper;

CREATE FUNCTION dsqos_store.query_27_read_1(timestamp with time zone) RETURNS timestamp with time zone
    LANGUAGE sql STABLE
    SET search_path TO 'public', 'pg_temp'
    SET "TimeZone" TO 'Asia/Kolkata'
    SET "DateStyle" TO 'ISO, MDY'
    SET "IntervalStyle" TO 'postgres'
    BEGIN ATOMIC
 SELECT date_trunc('day'::text, $1) AS c1;
END;

ALTER FUNCTION dsqos_store.query_27_read_1(timestamp with time zone) OWNER TO keeper;

CREATE FUNCTION dsqos_store.query_28() RETURNS void
    LANGUAGE sql
    BEGIN ATOMIC
 SELECT a.id AS ask,
     b.id AS bid
    FROM (public.asks a
      JOIN public.bids b ON ((a.id = (b.id - 9))));
END;

ALTER FUNCTION dsqos_store.query_28() OWNER TO keeper;

CREATE FUNCTION dsqos_store.query_29() RETURNS void
    LANGUAGE sql
    BEGIN ATOMIC
 SELECT a.k,
     count(*) AS count,
     avg(e.n) AS avg
    FROM ((public.asks a
      JOIN public.bids b ON ((b.id = (a.id - 8))))
      JOIN public.events e ON ((e.id = (a.id + 7))))
   GROUP BY a.k;
END;

ALTER FUNCTION dsqos_store.query_29() OWNER TO keeper;

CREATE FUNCTION dsqos_store.query_3() RETURNS void
    LANGUAGE sql
    BEGIN ATOMIC
 SELECT events.id,
     events.n,
     upper("left"(events.t, 5)) AS t,
     names.name
    FROM (public.events
      LEFT JOIN public.names USING (k))
   WHERE ((events.id % 4) > 0);
END;

ALTER FUNCTION dsqos_store.query_3() OWNER TO keeper;

CREATE FUNCTION dsqos_store.query_30() RETURNS void
    LANGUAGE sql
    BEGIN ATOMIC
 SELECT a.id,
     b.k
    FROM (public.bids a
      JOIN public.bids b ON ((a.id = (b.id + 10))));
END;

ALTER FUNCTION dsqos_store.query_30() OWNER TO keeper;

CREATE FUNCTION dsqos_store.query_31() RETURNS void
    LANGUAGE sql
    BEGIN ATOMIC
 SELECT a.k,
     count(*) AS count,
     sum((a.id * b.id)) AS sum
    FROM (public.asks a
      JOIN public.bids b USING (k))
   GROUP BY a.k;
END;

ALTER FUNCTION dsqos_store.query_31() OWNER TO keeper;

CREATE TABLE public.matches (
    ask integer,
    bid integer
);

ALTER TABLE public.matches OWNER TO keeper;

CREATE FUNCTION dsqos_store.query_32() RETURNS void
    LANGUAGE sql
    BEGIN ATOMIC
 INSERT INTO public.matches (ask, bid)  SELECT a.id,
             b.id
            FROM (public.asks a
              JOIN public.bids b ON ((a.id = (b.id + 11))));
END;

ALTER FUNCTION dsqos_store.query_32() OWNER TO keeper;

CREATE TABLE public.balances (
    k integer NOT NULL,
    total bigint
);

ALTER TABLE public.balances OWNER TO keeper;

CREATE FUNCTION dsqos_store.query_33() RETURNS void
    LANGUAGE sql
    BEGIN ATOMIC
 INSERT INTO public.balances (k, total)  SELECT asks.k,
             sum(asks.id) AS sum
            FROM public.asks
           GROUP BY asks.k ON CONFLICT(k) DO UPDATE SET total = (balances.total + excluded.total);
 SELECT balances.k AS c1,
     balances.total AS c2
    FROM ONLY public.balances;
END;

ALTER FUNCTION dsqos_store.query_33() OWNER TO keeper;

CREATE UNLOGGED TABLE public.relayed (
    id integer,
    w double precision
);

ALTER TABLE public.relayed OWNER TO keeper;

CREATE FUNCTION dsqos_store.query_34() RETURNS void
    LANGUAGE sql
    BEGIN ATOMIC
 INSERT INTO public.relayed (id, w)  SELECT events.id,
             ((2)::double precision * dsqos.weight())
            FROM public.events
           WHERE (events.k = 1);
END;

ALTER FUNCTION dsqos_store.query_34() OWNER TO keeper;

CREATE FUNCTION dsqos_store.query_35() RETURNS void
    LANGUAGE sql
    BEGIN ATOMIC
 SELECT sum(((relayed.id)::double precision * dsqos.weight())) AS sum,
     (dsqos.standard_error((1)::double precision, dsqos.weight()) > (0)::double precision) AS uncertain
    FROM public.relayed;
END;

ALTER FUNCTION dsqos_store.query_35() OWNER TO keeper;

CREATE UNLOGGED TABLE public.heard (
    id integer
);

ALTER TABLE public.heard OWNER TO keeper;

CREATE FUNCTION dsqos_store.query_36() RETURNS void
    LANGUAGE sql
    BEGIN ATOMIC
 SELECT heard.id
    FROM public.heard;
END;

ALTER FUNCTION dsqos_store.query_36() OWNER TO keeper;

CREATE UNLOGGED TABLE public.ticks (
    id integer,
    price numeric
);

ALTER TABLE public.ticks OWNER TO keeper;

CREATE FUNCTION dsqos_store.query_37() RETURNS void
    LANGUAGE sql
    BEGIN ATOMIC
 SELECT ticks.price,
     sum(dsqos.weight()) AS sum
    FROM public.ticks
   GROUP BY ticks.price;
END;

ALTER FUNCTION dsqos_store.query_37() OWNER TO keeper;

CREATE TABLE public.levels (
    id integer,
    price numeric
);

ALTER TABLE public.levels OWNER TO keeper;

CREATE FUNCTION dsqos_store.query_38() RETURNS void
    LANGUAGE sql
    BEGIN ATOMIC
 SELECT levels.price,
     count(*) AS count
    FROM public.levels
   GROUP BY levels.price;
END;

ALTER FUNCTION dsqos_store.query_38() OWNER TO keeper;

CREATE TABLE public.accepted (
    id integer,
    CONSTRAINT picky CHECK (((id % 5) > 0))
);

ALTER TABLE public.accepted OWNER TO keeper;

CREATE TABLE public.jobs (
    id integer
);

ALTER TABLE public.jobs OWNER TO keeper;

CREATE FUNCTION dsqos_store.query_39() RETURNS void
    LANGUAGE sql
    BEGIN ATOMIC
 INSERT INTO public.accepted (id)  SELECT jobs.id
            FROM public.jobs;
END;

ALTER FUNCTION dsqos_store.query_39() OWNER TO keeper;

CREATE FUNCTION dsqos_store.query_4() RETURNS void
    LANGUAGE sql
    BEGIN ATOMIC
 SELECT DISTINCT events.k,
     events.doc
    FROM public.events;
END;

ALTER FUNCTION dsqos_store.query_4() OWNER TO keeper;

CREATE TABLE public.margin (
    extra integer
);

ALTER TABLE public.margin OWNER TO keeper;

CREATE FUNCTION dsqos_store.query_40() RETURNS void
    LANGUAGE sql
    BEGIN ATOMIC
 SELECT jobs.id,
     (100 / ((jobs.id % 9) + margin.extra)) AS quotient
    FROM public.jobs,
     public.margin;
END;

ALTER FUNCTION dsqos_store.query_40() OWNER TO keeper;

CREATE TABLE public.audited (
    id integer
);

ALTER TABLE public.audited OWNER TO keeper;

CREATE FUNCTION dsqos_store.query_41() RETURNS void
    LANGUAGE sql
    BEGIN ATOMIC
 INSERT INTO public.audited (id)  SELECT jobs.id
            FROM public.jobs;
END;

ALTER FUNCTION dsqos_store.query_41() OWNER TO analyst;

CREATE TABLE public.paused_logged (
    id integer
);

ALTER TABLE public.paused_logged OWNER TO keeper;

CREATE UNLOGGED TABLE public.paused_unlogged (
    id integer
);

ALTER TABLE public.paused_unlogged OWNER TO keeper;

CREATE FUNCTION dsqos_store.query_42() RETURNS void
    LANGUAGE sql
    BEGIN ATOMIC
 SELECT paused_logged.id
    FROM public.paused_logged
 UNION ALL
  SELECT (- paused_unlogged.id)
    FROM public.paused_unlogged;
END;

ALTER FUNCTION dsqos_store.query_42() OWNER TO keeper;

CREATE UNLOGGED TABLE public.booked (
    id integer
);

ALTER TABLE public.booked OWNER TO keeper;

CREATE FUNCTION dsqos_store.query_43() RETURNS void
    LANGUAGE sql
    BEGIN ATOMIC
 SELECT count(*) AS count,
     sum(booked.id) AS sum
    FROM public.booked;
END;

ALTER FUNCTION dsqos_store.query_43() OWNER TO keeper;

CREATE FUNCTION dsqos_store.query_5() RETURNS void
    LANGUAGE sql
    BEGIN ATOMIC
 SELECT DISTINCT events.k,
     events.doc
    FROM public.events;
END;

ALTER FUNCTION dsqos_store.query_5() OWNER TO keeper;

CREATE FUNCTION dsqos_store.query_6() RETURNS void
    LANGUAGE sql
    BEGIN ATOMIC
 SELECT DISTINCT events.k,
     events.doc
    FROM public.events;
END;

ALTER FUNCTION dsqos_store.query_6() OWNER TO keeper;

CREATE FUNCTION dsqos_store.query_7() RETURNS void
    LANGUAGE sql
    BEGIN ATOMIC
 SELECT DISTINCT ON (events.k) events.k,
     events.id,
     events.n
    FROM public.events
   ORDER BY events.k, events.n DESC, events.id;
END;

ALTER FUNCTION dsqos_store.query_7() OWNER TO keeper;

CREATE FUNCTION dsqos_store.query_8() RETURNS void
    LANGUAGE sql
    BEGIN ATOMIC
 SELECT DISTINCT ON (events.k) events.k,
     events.id,
     events.n
    FROM public.events
   ORDER BY events.k, events.n DESC, events.id;
END;

ALTER FUNCTION dsqos_store.query_8() OWNER TO keeper;

CREATE FUNCTION dsqos_store.query_9() RETURNS void
    LANGUAGE sql
    BEGIN ATOMIC
 SELECT DISTINCT ON (events.k) events.k,
     events.id,
     events.n
    FROM public.events
   ORDER BY events.k, events.n DESC, events.id;
END;

ALTER FUNCTION dsqos_store.query_9() OWNER TO keeper;

CREATE FUNCTION public.send() RETURNS void
    LANGUAGE plpgsql
    AS $_$
DECLARE
    before int;
    target record;
BEGIN
    UPDATE sent SET last_id = last_id + 6 RETURNING last_id - 6 INTO before;
    FOR target IN VALUES
        ('events', $q$id, nullif(id % 5, 4), nullif(id % 7, 0) * 1.25, id / 4.0,
            CASE WHEN id % 50 = 7 THEN (SELECT string_agg(md5(i::text), '' ORDER BY i)
                                        FROM generate_series(1, 100) i)
                 ELSE (ARRAY['a', 'A', 'it''s'])[id % 4] END,
            jsonb_build_object('a', id % 3),
            make_timestamptz((ARRAY[1900, 2020, 2500])[id % 3 + 1], 1, 1, 18 + id % 2, 0, 0, 'UTC'),
            id * interval '1 day 1 s'$q$),
        ('asks', 'id, id % 3, $1'),
        ('bids', 'id, id % 4, $1 + 6'),
        ('ticks', 'id, unnest(ARRAY[100, 101, 200])'),
        ('levels', 'id, unnest(ARRAY[100, 101, 200])'),
        ('jobs', 'id'), ('booked', 'id'), ('paused_logged', 'id'), ('paused_unlogged', 'id'),
        ('unread', 'id')
    LOOP
        EXECUTE format('WITH new AS (INSERT INTO plain.%I SELECT %s
                                     FROM generate_series($1 + 1, $1 + 6) id RETURNING *)
                        INSERT INTO public.%1$I TABLE new', target.column1, target.column2)
        USING before;
    END LOOP;
    INSERT INTO plain.heard VALUES (before);
    PERFORM pg_notify('Heard', json_build_object('id', before)::text);
END $_$;

ALTER FUNCTION public.send() OWNER TO keeper;

CREATE FUNCTION public.wrong_results() RETURNS SETOF text
    LANGUAGE plpgsql
    AS $_$
DECLARE
    name text;
    wrong bigint;
    expected bigint;
BEGIN
    FOR name IN SELECT viewname FROM pg_views WHERE schemaname = 'plain' ORDER BY 1 LOOP
        EXECUTE format('WITH got AS (TABLE public.%I), expected AS (TABLE plain.%1$I)
                        SELECT count(*), (SELECT count(*) FROM expected)
                        FROM ((TABLE got EXCEPT ALL TABLE expected) UNION ALL
                              (TABLE expected EXCEPT ALL TABLE got)) d', name)
        INTO wrong, expected;
        IF wrong > 0 OR expected = 0 THEN
            RETURN NEXT format('%s differs by %s rows from the %s expected', name, wrong, expected);
        END IF;
    END LOOP;
END $_$;

ALTER FUNCTION public.wrong_results() OWNER TO keeper;

CREATE TABLE dsqos_store.query_10_results (
    touched timestamp with time zone,
    part smallint,
    key_1 integer,
    state_2 bigint,
    state_3 dsqos.state,
    state_4 dsqos.state,
    state_5 dsqos.state,
    state_6 bigint[],
    state_7 double precision[],
    state_8 interval,
    state_9 bigint,
    state_10 timestamp with time zone,
    state_11 dsqos.state
)
WITH (fillfactor='40');

ALTER TABLE ONLY dsqos_store.query_10_results REPLICA IDENTITY FULL;

ALTER TABLE dsqos_store.query_10_results OWNER TO keeper;

CREATE TABLE dsqos_store.query_11_results (
    touched timestamp with time zone,
    slot timestamp with time zone,
    part smallint,
    key_1 integer,
    state_2 bigint,
    state_3 dsqos.state,
    state_4 dsqos.state,
    state_5 dsqos.state,
    state_6 bigint[],
    state_7 double precision[],
    state_8 interval,
    state_9 bigint,
    state_10 timestamp with time zone,
    state_11 dsqos.state
)
WITH (fillfactor='40');

ALTER TABLE ONLY dsqos_store.query_11_results REPLICA IDENTITY FULL;

ALTER TABLE dsqos_store.query_11_results OWNER TO keeper;

CREATE TABLE dsqos_store.query_12_results (
    touched timestamp with time zone,
    slot bigint,
    part smallint,
    key_1 integer,
    state_2 bigint,
    state_3 dsqos.state,
    state_4 dsqos.state,
    state_5 dsqos.state,
    state_6 bigint[],
    state_7 double precision[],
    state_8 interval,
    state_9 bigint,
    state_10 timestamp with time zone,
    state_11 dsqos.state
);

ALTER TABLE ONLY dsqos_store.query_12_results REPLICA IDENTITY FULL;

ALTER TABLE dsqos_store.query_12_results OWNER TO keeper;

CREATE TABLE dsqos_store.query_13_results (
    touched timestamp with time zone,
    part smallint,
    state_1 bigint,
    state_2 dsqos.state,
    state_3 integer,
    state_4 boolean
)
WITH (fillfactor='40');

ALTER TABLE ONLY dsqos_store.query_13_results REPLICA IDENTITY FULL;

ALTER TABLE dsqos_store.query_13_results OWNER TO keeper;

CREATE TABLE dsqos_store.query_14_results (
    touched timestamp with time zone,
    slot timestamp with time zone,
    part smallint,
    state_1 bigint,
    state_2 dsqos.state,
    state_3 integer,
    state_4 boolean
)
WITH (fillfactor='40');

ALTER TABLE ONLY dsqos_store.query_14_results REPLICA IDENTITY FULL;

ALTER TABLE dsqos_store.query_14_results OWNER TO keeper;

CREATE TABLE dsqos_store.query_15_results (
    touched timestamp with time zone,
    slot bigint,
    part smallint,
    state_1 bigint,
    state_2 dsqos.state,
    state_3 integer,
    state_4 boolean
);

ALTER TABLE ONLY dsqos_store.query_15_results REPLICA IDENTITY FULL;

ALTER TABLE dsqos_store.query_15_results OWNER TO keeper;

CREATE TABLE dsqos_store.query_16_results (
    touched timestamp with time zone,
    part smallint,
    key_1 integer,
    mark_2 boolean,
    argument_3 jsonb,
    mark_4 boolean,
    argument_5 numeric,
    mark_6 boolean,
    argument_7 numeric,
    argument_8 jsonb,
    state_9 dsqos.state
)
WITH (fillfactor='40');

ALTER TABLE ONLY dsqos_store.query_16_results REPLICA IDENTITY FULL;

ALTER TABLE dsqos_store.query_16_results OWNER TO keeper;

CREATE TABLE dsqos_store.query_17_results (
    touched timestamp with time zone,
    slot timestamp with time zone,
    part smallint,
    key_1 integer,
    mark_2 boolean,
    argument_3 jsonb,
    mark_4 boolean,
    argument_5 numeric,
    mark_6 boolean,
    argument_7 numeric,
    argument_8 jsonb,
    state_9 dsqos.state
)
WITH (fillfactor='40');

ALTER TABLE ONLY dsqos_store.query_17_results REPLICA IDENTITY FULL;

ALTER TABLE dsqos_store.query_17_results OWNER TO keeper;

CREATE TABLE dsqos_store.query_18_results (
    touched timestamp with time zone,
    slot bigint,
    part smallint,
    key_1 integer,
    mark_2 boolean,
    argument_3 jsonb,
    mark_4 boolean,
    argument_5 numeric,
    mark_6 boolean,
    argument_7 numeric,
    argument_8 jsonb,
    state_9 dsqos.state
);

ALTER TABLE ONLY dsqos_store.query_18_results REPLICA IDENTITY FULL;

ALTER TABLE dsqos_store.query_18_results OWNER TO keeper;

CREATE TABLE dsqos_store.query_19_results (
    touched timestamp with time zone,
    part smallint,
    key_1 text,
    key_2 jsonb,
    state_3 bigint
)
WITH (fillfactor='40');

ALTER TABLE ONLY dsqos_store.query_19_results REPLICA IDENTITY FULL;

ALTER TABLE dsqos_store.query_19_results OWNER TO keeper;

CREATE TABLE dsqos_store.query_1_results (
    touched timestamp with time zone,
    part smallint,
    value_1 integer,
    value_2 numeric,
    value_3 text,
    value_4 text
);

ALTER TABLE ONLY dsqos_store.query_1_results REPLICA IDENTITY FULL;

ALTER TABLE dsqos_store.query_1_results OWNER TO keeper;

CREATE TABLE dsqos_store.query_20_results (
    touched timestamp with time zone,
    part smallint,
    mark_1 boolean,
    argument_2 text
)
WITH (fillfactor='40');

ALTER TABLE ONLY dsqos_store.query_20_results REPLICA IDENTITY FULL;

ALTER TABLE dsqos_store.query_20_results OWNER TO keeper;

CREATE TABLE dsqos_store.query_21_results (
    touched timestamp with time zone,
    part smallint,
    key_1 integer,
    state_2 bigint,
    state_3 bigint
)
WITH (fillfactor='40');

ALTER TABLE ONLY dsqos_store.query_21_results REPLICA IDENTITY FULL;

ALTER TABLE dsqos_store.query_21_results OWNER TO keeper;

CREATE TABLE dsqos_store.query_22_results (
    touched timestamp with time zone,
    part smallint,
    key_1 integer,
    state_2 bigint
)
WITH (fillfactor='40');

ALTER TABLE ONLY dsqos_store.query_22_results REPLICA IDENTITY FULL;

ALTER TABLE dsqos_store.query_22_results OWNER TO keeper;

CREATE TABLE dsqos_store.query_23_results (
    touched timestamp with time zone,
    part smallint,
    value_1 integer
);

ALTER TABLE ONLY dsqos_store.query_23_results REPLICA IDENTITY FULL;

ALTER TABLE dsqos_store.query_23_results OWNER TO keeper;

CREATE TABLE dsqos_store.query_24_results (
    touched timestamp with time zone,
    part smallint,
    key_1 integer,
    state_2 bigint
)
WITH (fillfactor='40');

ALTER TABLE ONLY dsqos_store.query_24_results REPLICA IDENTITY FULL;

ALTER TABLE dsqos_store.query_24_results OWNER TO keeper;

CREATE TABLE dsqos_store.query_25_results (
    touched timestamp with time zone,
    part smallint,
    key_1 timestamp with time zone,
    state_2 bigint
)
WITH (fillfactor='40');

ALTER TABLE ONLY dsqos_store.query_25_results REPLICA IDENTITY FULL;

ALTER TABLE dsqos_store.query_25_results OWNER TO keeper;

CREATE TABLE dsqos_store.query_26_results (
    touched timestamp with time zone,
    part smallint,
    value_1 integer,
    value_2 timestamp with time zone
);

ALTER TABLE ONLY dsqos_store.query_26_results REPLICA IDENTITY FULL;

ALTER TABLE dsqos_store.query_26_results OWNER TO keeper;

CREATE TABLE dsqos_store.query_27_results (
    touched timestamp with time zone,
    part smallint,
    key_1 timestamp with time zone,
    state_2 timestamp with time zone,
    state_3 bigint
)
WITH (fillfactor='40');

ALTER TABLE ONLY dsqos_store.query_27_results REPLICA IDENTITY FULL;

ALTER TABLE dsqos_store.query_27_results OWNER TO keeper;

CREATE TABLE dsqos_store.query_28_results (
    touched timestamp with time zone,
    part smallint,
    value_1 integer,
    value_2 integer
);

ALTER TABLE ONLY dsqos_store.query_28_results REPLICA IDENTITY FULL;

ALTER TABLE dsqos_store.query_28_results OWNER TO keeper;

CREATE TABLE dsqos_store.query_28_window_0_0 (
    "position" bigint,
    arrival_time timestamp with time zone,
    weight double precision,
    value_1 integer
)
WITH (vacuum_truncate=off);
ALTER TABLE ONLY dsqos_store.query_28_window_0_0 ALTER COLUMN value_1 SET STATISTICS 0;

ALTER TABLE dsqos_store.query_28_window_0_0 OWNER TO keeper;

CREATE UNLOGGED TABLE dsqos_store.query_28_window_1_1 (
    "position" bigint,
    arrival_time timestamp with time zone,
    weight double precision,
    value_1 integer,
    value_2 integer
)
WITH (vacuum_truncate=off);
ALTER TABLE ONLY dsqos_store.query_28_window_1_1 ALTER COLUMN value_1 SET STATISTICS 0;
ALTER TABLE ONLY dsqos_store.query_28_window_1_1 ALTER COLUMN value_2 SET STATISTICS 0;

ALTER TABLE dsqos_store.query_28_window_1_1 OWNER TO keeper;

CREATE TABLE dsqos_store.query_29_results (
    touched timestamp with time zone,
    part smallint,
    key_1 integer,
    state_2 bigint,
    state_3 dsqos.state
)
WITH (fillfactor='40');

ALTER TABLE ONLY dsqos_store.query_29_results REPLICA IDENTITY FULL;

ALTER TABLE dsqos_store.query_29_results OWNER TO keeper;

CREATE TABLE dsqos_store.query_29_window_0_0 (
    "position" bigint,
    arrival_time timestamp with time zone,
    weight double precision,
    value_1 integer,
    value_2 integer,
    value_3 integer,
    value_4 integer
)
WITH (vacuum_truncate=off);
ALTER TABLE ONLY dsqos_store.query_29_window_0_0 ALTER COLUMN value_1 SET STATISTICS 0;
ALTER TABLE ONLY dsqos_store.query_29_window_0_0 ALTER COLUMN value_2 SET STATISTICS 0;
ALTER TABLE ONLY dsqos_store.query_29_window_0_0 ALTER COLUMN value_3 SET STATISTICS 0;
ALTER TABLE ONLY dsqos_store.query_29_window_0_0 ALTER COLUMN value_4 SET STATISTICS 0;

ALTER TABLE dsqos_store.query_29_window_0_0 OWNER TO keeper;

CREATE UNLOGGED TABLE dsqos_store.query_29_window_1_1 (
    "position" bigint,
    arrival_time timestamp with time zone,
    weight double precision,
    value_1 integer
)
WITH (vacuum_truncate=off);
ALTER TABLE ONLY dsqos_store.query_29_window_1_1 ALTER COLUMN value_1 SET STATISTICS 0;

ALTER TABLE dsqos_store.query_29_window_1_1 OWNER TO keeper;

CREATE TABLE dsqos_store.query_29_window_2_2 (
    "position" bigint,
    arrival_time timestamp with time zone,
    weight double precision,
    value_1 integer,
    value_2 numeric
)
WITH (vacuum_truncate=off);
ALTER TABLE ONLY dsqos_store.query_29_window_2_2 ALTER COLUMN value_1 SET STATISTICS 0;
ALTER TABLE ONLY dsqos_store.query_29_window_2_2 ALTER COLUMN value_2 SET STATISTICS 0;

ALTER TABLE dsqos_store.query_29_window_2_2 OWNER TO keeper;

CREATE TABLE dsqos_store.query_2_results (
    touched timestamp with time zone,
    slot timestamp with time zone,
    part smallint,
    value_1 integer,
    value_2 numeric,
    value_3 text,
    value_4 text
);

ALTER TABLE ONLY dsqos_store.query_2_results REPLICA IDENTITY FULL;

ALTER TABLE dsqos_store.query_2_results OWNER TO keeper;

CREATE TABLE dsqos_store.query_30_results (
    touched timestamp with time zone,
    part smallint,
    value_1 integer,
    value_2 integer
);

ALTER TABLE ONLY dsqos_store.query_30_results REPLICA IDENTITY FULL;

ALTER TABLE dsqos_store.query_30_results OWNER TO keeper;

CREATE UNLOGGED TABLE dsqos_store.query_30_window_0_0 (
    "position" bigint,
    arrival_time timestamp with time zone,
    weight double precision,
    value_1 integer
)
WITH (vacuum_truncate=off);
ALTER TABLE ONLY dsqos_store.query_30_window_0_0 ALTER COLUMN value_1 SET STATISTICS 0;

ALTER TABLE dsqos_store.query_30_window_0_0 OWNER TO keeper;

CREATE UNLOGGED TABLE dsqos_store.query_30_window_1_0 (
    "position" bigint,
    arrival_time timestamp with time zone,
    weight double precision,
    value_1 integer,
    value_2 integer,
    value_3 integer
)
WITH (vacuum_truncate=off);
ALTER TABLE ONLY dsqos_store.query_30_window_1_0 ALTER COLUMN value_1 SET STATISTICS 0;
ALTER TABLE ONLY dsqos_store.query_30_window_1_0 ALTER COLUMN value_2 SET STATISTICS 0;
ALTER TABLE ONLY dsqos_store.query_30_window_1_0 ALTER COLUMN value_3 SET STATISTICS 0;

ALTER TABLE dsqos_store.query_30_window_1_0 OWNER TO keeper;

CREATE TABLE dsqos_store.query_31_results (
    touched timestamp with time zone,
    part smallint,
    key_1 integer,
    state_2 bigint,
    state_3 bigint
)
WITH (fillfactor='40');

ALTER TABLE ONLY dsqos_store.query_31_results REPLICA IDENTITY FULL;

ALTER TABLE dsqos_store.query_31_results OWNER TO keeper;

CREATE TABLE dsqos_store.query_31_window_0_0 (
    "position" bigint,
    arrival_time timestamp with time zone,
    weight double precision,
    value_1 integer,
    value_2 integer
)
WITH (vacuum_truncate=off);
ALTER TABLE ONLY dsqos_store.query_31_window_0_0 ALTER COLUMN value_1 SET STATISTICS 0;
ALTER TABLE ONLY dsqos_store.query_31_window_0_0 ALTER COLUMN value_2 SET STATISTICS 0;

ALTER TABLE dsqos_store.query_31_window_0_0 OWNER TO keeper;

CREATE UNLOGGED TABLE dsqos_store.query_31_window_1_1 (
    "position" bigint,
    arrival_time timestamp with time zone,
    weight double precision,
    value_1 integer,
    value_2 integer
)
WITH (vacuum_truncate=off);
ALTER TABLE ONLY dsqos_store.query_31_window_1_1 ALTER COLUMN value_1 SET STATISTICS 0;
ALTER TABLE ONLY dsqos_store.query_31_window_1_1 ALTER COLUMN value_2 SET STATISTICS 0;

ALTER TABLE dsqos_store.query_31_window_1_1 OWNER TO keeper;

CREATE TABLE dsqos_store.query_31_window_order_0 (
    "position" bigint,
    arrival_time timestamp with time zone
)
WITH (vacuum_truncate=off);

ALTER TABLE dsqos_store.query_31_window_order_0 OWNER TO keeper;

CREATE UNLOGGED TABLE dsqos_store.query_31_window_order_1 (
    "position" bigint,
    arrival_time timestamp with time zone
)
WITH (vacuum_truncate=off);

ALTER TABLE dsqos_store.query_31_window_order_1 OWNER TO keeper;

CREATE TABLE dsqos_store.query_32_window_0_0 (
    "position" bigint,
    arrival_time timestamp with time zone,
    weight double precision,
    value_1 integer
)
WITH (vacuum_truncate=off);
ALTER TABLE ONLY dsqos_store.query_32_window_0_0 ALTER COLUMN value_1 SET STATISTICS 0;

ALTER TABLE dsqos_store.query_32_window_0_0 OWNER TO keeper;

CREATE UNLOGGED TABLE dsqos_store.query_32_window_1_1 (
    "position" bigint,
    arrival_time timestamp with time zone,
    weight double precision,
    value_1 integer,
    value_2 integer
)
WITH (vacuum_truncate=off);
ALTER TABLE ONLY dsqos_store.query_32_window_1_1 ALTER COLUMN value_1 SET STATISTICS 0;
ALTER TABLE ONLY dsqos_store.query_32_window_1_1 ALTER COLUMN value_2 SET STATISTICS 0;

ALTER TABLE dsqos_store.query_32_window_1_1 OWNER TO keeper;

CREATE TABLE dsqos_store.query_35_results (
    touched timestamp with time zone,
    part smallint,
    state_1 double precision,
    state_2 double precision
)
WITH (fillfactor='40');

ALTER TABLE ONLY dsqos_store.query_35_results REPLICA IDENTITY FULL;

ALTER TABLE dsqos_store.query_35_results OWNER TO keeper;

CREATE TABLE dsqos_store.query_36_results (
    touched timestamp with time zone,
    part smallint,
    value_1 integer
);

ALTER TABLE ONLY dsqos_store.query_36_results REPLICA IDENTITY FULL;

ALTER TABLE dsqos_store.query_36_results OWNER TO keeper;

CREATE TABLE dsqos_store.query_37_results (
    touched timestamp with time zone,
    part smallint,
    key_1 numeric,
    state_2 double precision
)
WITH (fillfactor='40');

ALTER TABLE ONLY dsqos_store.query_37_results REPLICA IDENTITY FULL;

ALTER TABLE dsqos_store.query_37_results OWNER TO keeper;

CREATE TABLE dsqos_store.query_38_results (
    touched timestamp with time zone,
    part smallint,
    key_1 numeric,
    state_2 bigint
)
WITH (fillfactor='40');

ALTER TABLE ONLY dsqos_store.query_38_results REPLICA IDENTITY FULL;

ALTER TABLE dsqos_store.query_38_results OWNER TO keeper;

CREATE TABLE dsqos_store.query_3_results (
    touched timestamp with time zone,
    slot bigint,
    part smallint,
    value_1 integer,
    value_2 numeric,
    value_3 text,
    value_4 text
);

ALTER TABLE ONLY dsqos_store.query_3_results REPLICA IDENTITY FULL;

ALTER TABLE dsqos_store.query_3_results OWNER TO keeper;

CREATE TABLE dsqos_store.query_40_results (
    touched timestamp with time zone,
    part smallint,
    value_1 integer,
    value_2 integer
);

ALTER TABLE ONLY dsqos_store.query_40_results REPLICA IDENTITY FULL;

ALTER TABLE dsqos_store.query_40_results OWNER TO keeper;

CREATE TABLE dsqos_store.query_42_results (
    touched timestamp with time zone,
    part smallint,
    value_1 integer
);

ALTER TABLE ONLY dsqos_store.query_42_results REPLICA IDENTITY FULL;

ALTER TABLE dsqos_store.query_42_results OWNER TO keeper;

CREATE TABLE dsqos_store.query_43_results (
    touched timestamp with time zone,
    part smallint,
    state_1 bigint,
    state_2 bigint
)
WITH (fillfactor='40');

ALTER TABLE ONLY dsqos_store.query_43_results REPLICA IDENTITY FULL;

ALTER TABLE dsqos_store.query_43_results OWNER TO keeper;

CREATE TABLE dsqos_store.query_4_results (
    touched timestamp with time zone,
    part smallint,
    key_1 integer,
    key_2 jsonb
)
WITH (fillfactor='40');

ALTER TABLE ONLY dsqos_store.query_4_results REPLICA IDENTITY FULL;

ALTER TABLE dsqos_store.query_4_results OWNER TO keeper;

CREATE TABLE dsqos_store.query_5_results (
    touched timestamp with time zone,
    slot timestamp with time zone,
    part smallint,
    key_1 integer,
    key_2 jsonb
)
WITH (fillfactor='40');

ALTER TABLE ONLY dsqos_store.query_5_results REPLICA IDENTITY FULL;

ALTER TABLE dsqos_store.query_5_results OWNER TO keeper;

CREATE TABLE dsqos_store.query_6_results (
    touched timestamp with time zone,
    slot bigint,
    part smallint,
    key_1 integer,
    key_2 jsonb
);

ALTER TABLE ONLY dsqos_store.query_6_results REPLICA IDENTITY FULL;

ALTER TABLE dsqos_store.query_6_results OWNER TO keeper;

CREATE TABLE dsqos_store.query_7_results (
    touched timestamp with time zone,
    part smallint,
    key_1 integer,
    value_2 integer,
    value_3 numeric
)
WITH (fillfactor='40');

ALTER TABLE ONLY dsqos_store.query_7_results REPLICA IDENTITY FULL;

ALTER TABLE dsqos_store.query_7_results OWNER TO keeper;

CREATE TABLE dsqos_store.query_8_results (
    touched timestamp with time zone,
    slot timestamp with time zone,
    part smallint,
    key_1 integer,
    value_2 integer,
    value_3 numeric
)
WITH (fillfactor='40');

ALTER TABLE ONLY dsqos_store.query_8_results REPLICA IDENTITY FULL;

ALTER TABLE dsqos_store.query_8_results OWNER TO keeper;

CREATE TABLE dsqos_store.query_9_results (
    touched timestamp with time zone,
    slot bigint,
    part smallint,
    key_1 integer,
    value_2 integer,
    value_3 numeric
);

ALTER TABLE ONLY dsqos_store.query_9_results REPLICA IDENTITY FULL;

ALTER TABLE dsqos_store.query_9_results OWNER TO keeper;

CREATE TABLE noted.definitions (
    line text
);

ALTER TABLE noted.definitions OWNER TO keeper;

CREATE TABLE plain.events (
    id integer,
    k integer,
    n numeric,
    x double precision,
    t text,
    doc jsonb,
    at timestamp with time zone,
    span interval
);

ALTER TABLE plain.events OWNER TO keeper;

CREATE VIEW plain.all_distinct AS
 SELECT DISTINCT events.k,
    events.doc
   FROM plain.events;

ALTER TABLE plain.all_distinct OWNER TO keeper;

CREATE VIEW plain.all_distinct_values AS
 SELECT events.k,
    count(DISTINCT events.doc) AS count,
    sum(DISTINCT events.n) AS sum,
    count(DISTINCT ROW(events.n, events.doc)) AS pairs,
    avg(events.n) AS avg
   FROM plain.events
  GROUP BY events.k;

ALTER TABLE plain.all_distinct_values OWNER TO keeper;

CREATE VIEW plain.all_groups AS
 SELECT events.k,
    count(*) AS count,
    avg(events.n) AS mean,
    sum((events.id)::bigint) AS total,
    var_samp(events.n) AS var_samp,
    avg(events.id) AS mean_id,
    avg(events.x) AS mean_x,
    avg(events.span) AS mean_span,
    max(events.at) AS max,
    sum(events.n) FILTER (WHERE ((events.id % 2) = 0)) AS sum
   FROM plain.events
  GROUP BY events.k;

ALTER TABLE plain.all_groups OWNER TO keeper;

CREATE VIEW plain.all_latest AS
 SELECT DISTINCT ON (events.k) events.k,
    events.id,
    events.n
   FROM plain.events
  ORDER BY events.k, events.n DESC, events.id;

ALTER TABLE plain.all_latest OWNER TO keeper;

CREATE VIEW plain.all_rows AS
 SELECT events.id,
    events.n,
    upper("left"(events.t, 5)) AS t,
    names.name
   FROM (plain.events
     LEFT JOIN public.names USING (k))
  WHERE ((events.id % 4) > 0);

ALTER TABLE plain.all_rows OWNER TO keeper;

CREATE VIEW plain.all_total AS
 SELECT count(*) AS count,
    sum(events.n) AS sum,
    min(events.id) AS min,
    bool_or((events.k = 3)) AS bool_or
   FROM plain.events;

ALTER TABLE plain.all_total OWNER TO keeper;

CREATE TABLE plain.asks (
    id integer,
    k integer,
    bids_before integer
);

ALTER TABLE plain.asks OWNER TO keeper;

CREATE VIEW plain.balances AS
 SELECT asks.k,
    sum(asks.id) AS sum
   FROM plain.asks
  GROUP BY asks.k;

ALTER TABLE plain.balances OWNER TO keeper;

CREATE TABLE plain.bids (
    id integer,
    k integer,
    asks_before integer
);

ALTER TABLE plain.bids OWNER TO keeper;

CREATE TABLE plain.booked (
    id integer
);

ALTER TABLE plain.booked OWNER TO keeper;

CREATE VIEW plain.bookings AS
 SELECT count(*) AS count,
    sum(booked.id) AS sum
   FROM plain.booked;

ALTER TABLE plain.bookings OWNER TO keeper;

CREATE VIEW plain.both_sides AS
 SELECT u.k,
    count(*) AS count
   FROM ( SELECT asks.k
           FROM plain.asks
        UNION ALL
         SELECT bids.k
           FROM plain.bids) u
  GROUP BY u.k;

ALTER TABLE plain.both_sides OWNER TO keeper;

CREATE TABLE plain.heard (
    id integer
);

ALTER TABLE plain.heard OWNER TO keeper;

CREATE VIEW plain.heard_ids AS
 SELECT heard.id
   FROM plain.heard;

ALTER TABLE plain.heard_ids OWNER TO keeper;

CREATE TABLE plain.jobs (
    id integer
);

ALTER TABLE plain.jobs OWNER TO keeper;

CREATE VIEW plain.job_fates AS
 SELECT query.query,
    jobs.id
   FROM plain.jobs,
    unnest('{accept,audit,quotients}'::text[]) query(query);

ALTER TABLE plain.job_fates OWNER TO keeper;

CREATE VIEW plain.last_distinct AS
 SELECT DISTINCT e.k,
    e.doc
   FROM ( SELECT events.id,
            events.k,
            events.n,
            events.x,
            events.t,
            events.doc,
            events.at,
            events.span
           FROM plain.events
          ORDER BY events.id DESC
         LIMIT 20) e;

ALTER TABLE plain.last_distinct OWNER TO keeper;

CREATE VIEW plain.last_distinct_values AS
 SELECT e.k,
    count(DISTINCT e.doc) AS count,
    sum(DISTINCT e.n) AS sum,
    count(DISTINCT ROW(e.n, e.doc)) AS pairs,
    avg(e.n) AS avg
   FROM ( SELECT events.id,
            events.k,
            events.n,
            events.x,
            events.t,
            events.doc,
            events.at,
            events.span
           FROM plain.events
          ORDER BY events.id DESC
         LIMIT 20) e
  GROUP BY e.k;

ALTER TABLE plain.last_distinct_values OWNER TO keeper;

CREATE VIEW plain.last_groups AS
 SELECT e.k,
    count(*) AS count,
    avg(e.n) AS mean,
    sum((e.id)::bigint) AS total,
    var_samp(e.n) AS var_samp,
    avg(e.id) AS mean_id,
    avg(e.x) AS mean_x,
    avg(e.span) AS mean_span,
    max(e.at) AS max,
    sum(e.n) FILTER (WHERE ((e.id % 2) = 0)) AS sum
   FROM ( SELECT events.id,
            events.k,
            events.n,
            events.x,
            events.t,
            events.doc,
            events.at,
            events.span
           FROM plain.events
          ORDER BY events.id DESC
         LIMIT 20) e
  GROUP BY e.k;

ALTER TABLE plain.last_groups OWNER TO keeper;

CREATE VIEW plain.last_latest AS
 SELECT DISTINCT ON (e.k) e.k,
    e.id,
    e.n
   FROM ( SELECT events.id,
            events.k,
            events.n,
            events.x,
            events.t,
            events.doc,
            events.at,
            events.span
           FROM plain.events
          ORDER BY events.id DESC
         LIMIT 20) e
  ORDER BY e.k, e.n DESC, e.id;

ALTER TABLE plain.last_latest OWNER TO keeper;

CREATE VIEW plain.last_rows AS
 SELECT e.id,
    e.n,
    upper("left"(e.t, 5)) AS t,
    names.name
   FROM (( SELECT events.id,
            events.k,
            events.n,
            events.x,
            events.t,
            events.doc,
            events.at,
            events.span
           FROM plain.events
          ORDER BY events.id DESC
         LIMIT 20) e
     LEFT JOIN public.names USING (k))
  WHERE ((e.id % 4) > 0);

ALTER TABLE plain.last_rows OWNER TO keeper;

CREATE VIEW plain.last_total AS
 SELECT count(*) AS count,
    sum(e.n) AS sum,
    min(e.id) AS min,
    bool_or((e.k = 3)) AS bool_or
   FROM ( SELECT events.id,
            events.k,
            events.n,
            events.x,
            events.t,
            events.doc,
            events.at,
            events.span
           FROM plain.events
          ORDER BY events.id DESC
         LIMIT 20) e;

ALTER TABLE plain.last_total OWNER TO keeper;

CREATE TABLE plain.levels (
    id integer,
    price numeric
);

ALTER TABLE plain.levels OWNER TO keeper;

CREATE VIEW plain.level_moves AS
 SELECT levels.price,
    count(*) AS count
   FROM plain.levels
  WHERE (levels.price <> (101)::numeric)
  GROUP BY levels.price;

ALTER TABLE plain.level_moves OWNER TO keeper;

CREATE VIEW plain.local_days AS
 SELECT date_trunc('day'::text, events.at, 'Asia/Kolkata'::text) AS day,
    date_trunc('day'::text, max(events.at), 'Asia/Kolkata'::text) AS read_day,
    count(*) AS count
   FROM plain.events
  GROUP BY (date_trunc('day'::text, events.at, 'Asia/Kolkata'::text));

ALTER TABLE plain.local_days OWNER TO keeper;

CREATE VIEW plain.long_keys AS
 SELECT events.t,
    events.doc,
    count(*) AS count
   FROM plain.events
  GROUP BY events.t, events.doc;

ALTER TABLE plain.long_keys OWNER TO keeper;

CREATE VIEW plain.long_values AS
 SELECT count(DISTINCT events.t) AS count
   FROM plain.events;

ALTER TABLE plain.long_values OWNER TO keeper;

CREATE VIEW plain.matches AS
 SELECT a.id AS ask,
    b.id AS bid
   FROM (plain.asks a
     JOIN plain.bids b ON ((a.id = (b.id + 11))));

ALTER TABLE plain.matches OWNER TO keeper;

CREATE VIEW plain.near_pairs AS
 SELECT a.k,
    count(*) AS count,
    sum((a.id * b.id)) AS sum
   FROM (plain.asks a
     JOIN plain.bids b USING (k))
  WHERE ((((a.bids_before - b.id) >= 0) AND ((a.bids_before - b.id) <= 9)) OR (((b.asks_before - a.id) >= 0) AND ((b.asks_before - a.id) <= 9)))
  GROUP BY a.k;

ALTER TABLE plain.near_pairs OWNER TO keeper;

CREATE VIEW plain.own_pairs AS
 SELECT a.id,
    b.k
   FROM (plain.bids a
     JOIN plain.bids b ON ((a.id = (b.id + 10))));

ALTER TABLE plain.own_pairs OWNER TO keeper;

CREATE TABLE plain.paused_logged (
    id integer
);

ALTER TABLE plain.paused_logged OWNER TO keeper;

CREATE TABLE plain.paused_unlogged (
    id integer
);

ALTER TABLE plain.paused_unlogged OWNER TO keeper;

CREATE VIEW plain.paused_fates AS
 SELECT paused_logged.id
   FROM plain.paused_logged
UNION ALL
 SELECT (- paused_unlogged.id) AS id
   FROM plain.paused_unlogged;

ALTER TABLE plain.paused_fates OWNER TO keeper;

CREATE VIEW plain.ranked AS
 SELECT g.k,
    g.total,
    rank() OVER (ORDER BY g.total DESC) AS rank
   FROM ( SELECT events.k,
            sum(events.id) AS total
           FROM plain.events
          GROUP BY events.k
         HAVING (count(*) > 1)) g
  ORDER BY g.total DESC, g.k
 LIMIT 3;

ALTER TABLE plain.ranked OWNER TO keeper;

CREATE TABLE plain.relayed (
    id integer,
    w double precision
);

ALTER TABLE plain.relayed OWNER TO keeper;

CREATE VIEW plain.relayed_total AS
 SELECT (sum((events.id * 2)))::double precision AS sum,
    true AS uncertain
   FROM plain.events
  WHERE (events.k = 1);

ALTER TABLE plain.relayed_total OWNER TO keeper;

CREATE TABLE public.horizon (
    retain interval
);

ALTER TABLE public.horizon OWNER TO keeper;

CREATE VIEW plain.retained_by_column AS
 SELECT events.id,
    events.at
   FROM plain.events,
    public.horizon
  WHERE (events.at > (now() - horizon.retain));

ALTER TABLE plain.retained_by_column OWNER TO keeper;

CREATE VIEW plain.retained_by_key AS
 SELECT events.at,
    count(*) AS count
   FROM plain.events,
    public.horizon
  WHERE (events.at > (now() - horizon.retain))
  GROUP BY events.at;

ALTER TABLE plain.retained_by_key OWNER TO keeper;

CREATE VIEW plain.retained_groups AS
 SELECT events.k,
    count(*) AS count
   FROM plain.events
  GROUP BY events.k;

ALTER TABLE plain.retained_groups OWNER TO keeper;

CREATE VIEW plain.retained_rows AS
 SELECT events.id
   FROM plain.events;

ALTER TABLE plain.retained_rows OWNER TO keeper;

CREATE TABLE plain.ticks (
    id integer,
    price numeric
);

ALTER TABLE plain.ticks OWNER TO keeper;

CREATE VIEW plain.tick_moves AS
 SELECT ticks.price,
    (count(*))::double precision AS count
   FROM plain.ticks
  WHERE (ticks.price <> (101)::numeric)
  GROUP BY ticks.price;

ALTER TABLE plain.tick_moves OWNER TO keeper;

CREATE VIEW plain.timed_distinct AS
 SELECT DISTINCT events.k,
    events.doc
   FROM plain.events;

ALTER TABLE plain.timed_distinct OWNER TO keeper;

CREATE VIEW plain.timed_distinct_values AS
 SELECT events.k,
    count(DISTINCT events.doc) AS count,
    sum(DISTINCT events.n) AS sum,
    count(DISTINCT ROW(events.n, events.doc)) AS pairs,
    avg(events.n) AS avg
   FROM plain.events
  GROUP BY events.k;

ALTER TABLE plain.timed_distinct_values OWNER TO keeper;

CREATE VIEW plain.timed_groups AS
 SELECT events.k,
    count(*) AS count,
    avg(events.n) AS mean,
    sum((events.id)::bigint) AS total,
    var_samp(events.n) AS var_samp,
    avg(events.id) AS mean_id,
    avg(events.x) AS mean_x,
    avg(events.span) AS mean_span,
    max(events.at) AS max,
    sum(events.n) FILTER (WHERE ((events.id % 2) = 0)) AS sum
   FROM plain.events
  GROUP BY events.k;

ALTER TABLE plain.timed_groups OWNER TO keeper;

CREATE VIEW plain.timed_latest AS
 SELECT DISTINCT ON (events.k) events.k,
    events.id,
    events.n
   FROM plain.events
  ORDER BY events.k, events.n DESC, events.id;

ALTER TABLE plain.timed_latest OWNER TO keeper;

CREATE VIEW plain.timed_pair_groups AS
 SELECT a.k,
    count(*) AS count,
    avg(e.n) AS avg
   FROM ((plain.asks a
     JOIN plain.bids b ON ((b.id = (a.id - 8))))
     JOIN plain.events e ON ((e.id = (a.id + 7))))
  GROUP BY a.k;

ALTER TABLE plain.timed_pair_groups OWNER TO keeper;

CREATE VIEW plain.timed_pairs AS
 SELECT a.id AS ask,
    b.id AS bid
   FROM (plain.asks a
     JOIN plain.bids b ON ((a.id = (b.id - 9))));

ALTER TABLE plain.timed_pairs OWNER TO keeper;

CREATE VIEW plain.timed_rows AS
 SELECT events.id,
    events.n,
    upper("left"(events.t, 5)) AS t,
    names.name
   FROM (plain.events
     LEFT JOIN public.names USING (k))
  WHERE ((events.id % 4) > 0);

ALTER TABLE plain.timed_rows OWNER TO keeper;

CREATE VIEW plain.timed_total AS
 SELECT count(*) AS count,
    sum(events.n) AS sum,
    min(events.id) AS min,
    bool_or((events.k = 3)) AS bool_or
   FROM plain.events;

ALTER TABLE plain.timed_total OWNER TO keeper;

CREATE TABLE plain.unread (
    id integer
);

ALTER TABLE plain.unread OWNER TO keeper;

CREATE VIEW plain.unread_ids AS
 SELECT unread.id
   FROM plain.unread;

ALTER TABLE plain.unread_ids OWNER TO keeper;

CREATE VIEW public.all_distinct AS
 SELECT kept.key_1 AS k,
    kept.key_2 AS doc
   FROM ( SELECT results.key_1,
            results.key_2
           FROM dsqos_store.query_4_results results) kept;

ALTER TABLE public.all_distinct OWNER TO keeper;

CREATE VIEW public.all_distinct_values AS
 SELECT kept.key_1 AS k,
    kept.mark_2 AS count,
    kept.mark_4 AS sum,
    kept.mark_6 AS pairs,
    kept.state_9 AS avg
   FROM ( SELECT results.key_1,
            count(DISTINCT results.argument_3) FILTER (WHERE results.mark_2) AS mark_2,
            NULL::boolean AS argument_3,
            sum(DISTINCT results.argument_5) FILTER (WHERE results.mark_4) AS mark_4,
            NULL::boolean AS argument_5,
            count(DISTINCT ROW(results.argument_7, results.argument_8)) FILTER (WHERE results.mark_6) AS mark_6,
            NULL::boolean AS argument_7,
            NULL::boolean AS argument_8,
            dsqos.finish_states(16, 9, results.state_9, NULL::numeric) FILTER (WHERE (results.part = 0)) AS state_9
           FROM dsqos_store.query_16_results results
          GROUP BY results.key_1) kept;

ALTER TABLE public.all_distinct_values OWNER TO keeper;

CREATE VIEW public.all_groups AS
 SELECT kept.key_1 AS k,
    kept.state_2 AS count,
    kept.state_3 AS mean,
    kept.state_4 AS total,
    kept.state_5 AS var_samp,
    kept.state_6 AS mean_id,
    kept.state_7 AS mean_x,
    interval_div(kept.state_8, (kept.state_9)::double precision) AS mean_span,
    kept.state_10 AS max,
    kept.state_11 AS sum
   FROM ( SELECT results.key_1,
            results.state_2,
            dsqos.finish_state(10, 3, results.state_3, NULL::numeric) AS state_3,
            dsqos.finish_state(10, 4, results.state_4, NULL::numeric) AS state_4,
            dsqos.finish_state(10, 5, results.state_5, NULL::numeric) AS state_5,
            dsqos.finish_state(10, 6, results.state_6, NULL::numeric) AS state_6,
            dsqos.finish_state(10, 7, results.state_7, NULL::double precision) AS state_7,
            results.state_8,
            results.state_9,
            results.state_10,
            dsqos.finish_state(10, 11, results.state_11, NULL::numeric) AS state_11
           FROM dsqos_store.query_10_results results) kept;

ALTER TABLE public.all_groups OWNER TO keeper;

CREATE VIEW public.all_latest AS
 SELECT kept.key_1 AS k,
    kept.value_2 AS id,
    kept.value_3 AS n
   FROM ( SELECT results.key_1,
            results.value_2,
            results.value_3
           FROM dsqos_store.query_7_results results) kept
  ORDER BY kept.key_1, kept.value_3 DESC, kept.value_2;

ALTER TABLE public.all_latest OWNER TO keeper;

CREATE VIEW public.all_rows AS
 SELECT kept.value_1 AS id,
    kept.value_2 AS n,
    kept.value_3 AS t,
    kept.value_4 AS name
   FROM ( SELECT results.value_1,
            results.value_2,
            results.value_3,
            results.value_4
           FROM dsqos_store.query_1_results results) kept;

ALTER TABLE public.all_rows OWNER TO keeper;

CREATE VIEW public.all_total AS
 SELECT kept.state_1 AS count,
    kept.state_2 AS sum,
    kept.state_3 AS min,
    kept.state_4 AS bool_or
   FROM ( SELECT dsqos.finish_states(13, 1, results.state_1, NULL::bigint) AS state_1,
            dsqos.finish_states(13, 2, results.state_2, NULL::numeric) AS state_2,
            dsqos.finish_states(13, 3, results.state_3, NULL::integer) AS state_3,
            dsqos.finish_states(13, 4, results.state_4, NULL::boolean) AS state_4
           FROM dsqos_store.query_13_results results) kept;

ALTER TABLE public.all_total OWNER TO keeper;

CREATE VIEW public.bookings AS
 SELECT kept.state_1 AS count,
    kept.state_2 AS sum
   FROM ( SELECT dsqos.finish_states(43, 1, results.state_1, NULL::bigint) AS state_1,
            dsqos.finish_states(43, 2, results.state_2, NULL::bigint) AS state_2
           FROM dsqos_store.query_43_results results) kept;

ALTER TABLE public.bookings OWNER TO keeper;

CREATE VIEW public.both_sides AS
 SELECT kept.key_1 AS k,
    kept.state_2 AS count
   FROM ( SELECT results.key_1,
            results.state_2
           FROM dsqos_store.query_22_results results) kept;

ALTER TABLE public.both_sides OWNER TO keeper;

CREATE VIEW public.heard_ids AS
 SELECT kept.value_1 AS id
   FROM ( SELECT results.value_1
           FROM dsqos_store.query_36_results results) kept;

ALTER TABLE public.heard_ids OWNER TO keeper;

CREATE VIEW public.quotients AS
 SELECT kept.value_1 AS id,
    kept.value_2 AS quotient
   FROM ( SELECT results.value_1,
            results.value_2
           FROM dsqos_store.query_40_results results) kept;

ALTER TABLE public.quotients OWNER TO keeper;

CREATE VIEW public.job_fates AS
 SELECT 'accept'::text AS query,
    accepted.id
   FROM public.accepted
UNION ALL
 SELECT 'audit'::text AS query,
    audited.id
   FROM public.audited
UNION ALL
 SELECT 'quotients'::text AS query,
    quotients.id
   FROM public.quotients
UNION ALL
 SELECT dsqos_dead_letters.query,
    (((dsqos_dead_letters.payload)::jsonb ->> 'id'::text))::integer AS id
   FROM public.dsqos_dead_letters
  WHERE (dsqos_dead_letters.query IS NOT NULL);

ALTER TABLE public.job_fates OWNER TO keeper;

CREATE VIEW public.last_distinct AS
 SELECT DISTINCT kept.key_1 AS k,
    kept.key_2 AS doc
   FROM ( SELECT results.key_1,
            results.key_2
           FROM dsqos_store.query_6_results results
          WHERE (results.part <> 2)) kept;

ALTER TABLE public.last_distinct OWNER TO keeper;

CREATE VIEW public.last_distinct_values AS
 SELECT kept.key_1 AS k,
    kept.mark_2 AS count,
    kept.mark_4 AS sum,
    kept.mark_6 AS pairs,
    kept.state_9 AS avg
   FROM ( SELECT results.key_1,
            count(DISTINCT results.argument_3) FILTER (WHERE results.mark_2) AS mark_2,
            NULL::boolean AS argument_3,
            sum(DISTINCT results.argument_5) FILTER (WHERE results.mark_4) AS mark_4,
            NULL::boolean AS argument_5,
            count(DISTINCT ROW(results.argument_7, results.argument_8)) FILTER (WHERE results.mark_6) AS mark_6,
            NULL::boolean AS argument_7,
            NULL::boolean AS argument_8,
            dsqos.finish_states(18, 9, results.state_9, NULL::numeric) FILTER (WHERE (results.part = 0)) AS state_9
           FROM dsqos_store.query_18_results results
          WHERE (results.part <> 2)
          GROUP BY results.key_1) kept;

ALTER TABLE public.last_distinct_values OWNER TO keeper;

CREATE VIEW public.last_groups AS
 SELECT kept.key_1 AS k,
    kept.state_2 AS count,
    kept.state_3 AS mean,
    kept.state_4 AS total,
    kept.state_5 AS var_samp,
    kept.state_6 AS mean_id,
    kept.state_7 AS mean_x,
    interval_div(kept.state_8, (kept.state_9)::double precision) AS mean_span,
    kept.state_10 AS max,
    kept.state_11 AS sum
   FROM ( SELECT results.key_1,
            dsqos.finish_states(12, 2, results.state_2, NULL::bigint) AS state_2,
            dsqos.finish_states(12, 3, results.state_3, NULL::numeric) AS state_3,
            dsqos.finish_states(12, 4, results.state_4, NULL::numeric) AS state_4,
            dsqos.finish_states(12, 5, results.state_5, NULL::numeric) AS state_5,
            dsqos.finish_states(12, 6, results.state_6, NULL::numeric) AS state_6,
            dsqos.finish_states(12, 7, results.state_7, NULL::double precision) AS state_7,
            dsqos.finish_states(12, 8, results.state_8, NULL::interval) AS state_8,
            dsqos.finish_states(12, 9, results.state_9, NULL::bigint) AS state_9,
            dsqos.finish_states(12, 10, results.state_10, NULL::timestamp with time zone) AS state_10,
            dsqos.finish_states(12, 11, results.state_11, NULL::numeric) AS state_11
           FROM dsqos_store.query_12_results results
          WHERE (results.part <> 2)
          GROUP BY results.key_1) kept;

ALTER TABLE public.last_groups OWNER TO keeper;

CREATE VIEW public.last_latest AS
 SELECT DISTINCT ON (kept.key_1) kept.key_1 AS k,
    kept.value_2 AS id,
    kept.value_3 AS n
   FROM ( SELECT results.key_1,
            results.value_2,
            results.value_3
           FROM dsqos_store.query_9_results results
          WHERE (results.part <> 2)) kept
  ORDER BY kept.key_1, kept.value_3 DESC, kept.value_2;

ALTER TABLE public.last_latest OWNER TO keeper;

CREATE VIEW public.last_rows AS
 SELECT kept.value_1 AS id,
    kept.value_2 AS n,
    kept.value_3 AS t,
    kept.value_4 AS name
   FROM ( SELECT results.value_1,
            results.value_2,
            results.value_3,
            results.value_4
           FROM dsqos_store.query_3_results results
          WHERE (results.part <> 2)) kept;

ALTER TABLE public.last_rows OWNER TO keeper;

CREATE VIEW public.last_total AS
 SELECT kept.state_1 AS count,
    kept.state_2 AS sum,
    kept.state_3 AS min,
    kept.state_4 AS bool_or
   FROM ( SELECT dsqos.finish_states(15, 1, results.state_1, NULL::bigint) AS state_1,
            dsqos.finish_states(15, 2, results.state_2, NULL::numeric) AS state_2,
            dsqos.finish_states(15, 3, results.state_3, NULL::integer) AS state_3,
            dsqos.finish_states(15, 4, results.state_4, NULL::boolean) AS state_4
           FROM dsqos_store.query_15_results results
          WHERE (results.part <> 2)) kept;

ALTER TABLE public.last_total OWNER TO keeper;

CREATE VIEW public.level_moves AS
 SELECT kept.key_1 AS price,
    kept.state_2 AS count
   FROM ( SELECT results.key_1,
            results.state_2
           FROM dsqos_store.query_38_results results) kept;

ALTER TABLE public.level_moves OWNER TO keeper;

CREATE VIEW public.local_days AS
 SELECT kept.key_1 AS day,
    dsqos_store.query_27_read_1(kept.state_2) AS read_day,
    kept.state_3 AS count
   FROM ( SELECT results.key_1,
            results.state_2,
            results.state_3
           FROM dsqos_store.query_27_results results) kept;

ALTER TABLE public.local_days OWNER TO keeper;

CREATE VIEW public.long_keys AS
 SELECT kept.key_1 AS t,
    kept.key_2 AS doc,
    kept.state_3 AS count
   FROM ( SELECT results.key_1,
            results.key_2,
            results.state_3
           FROM dsqos_store.query_19_results results) kept;

ALTER TABLE public.long_keys OWNER TO keeper;

CREATE VIEW public.long_values AS
 SELECT kept.mark_1 AS count
   FROM ( SELECT count(DISTINCT results.argument_2) FILTER (WHERE results.mark_1) AS mark_1,
            NULL::boolean AS argument_2
           FROM dsqos_store.query_20_results results) kept;

ALTER TABLE public.long_values OWNER TO keeper;

CREATE VIEW public.near_pairs AS
 SELECT kept.key_1 AS k,
    kept.state_2 AS count,
    kept.state_3 AS sum
   FROM ( SELECT results.key_1,
            results.state_2,
            results.state_3
           FROM dsqos_store.query_31_results results) kept;

ALTER TABLE public.near_pairs OWNER TO keeper;

CREATE VIEW public.own_pairs AS
 SELECT kept.value_1 AS id,
    kept.value_2 AS k
   FROM ( SELECT results.value_1,
            results.value_2
           FROM dsqos_store.query_30_results results) kept;

ALTER TABLE public.own_pairs OWNER TO keeper;

CREATE VIEW public.past_pause AS
 SELECT kept.value_1 AS id
   FROM ( SELECT results.value_1
           FROM dsqos_store.query_42_results results) kept;

ALTER TABLE public.past_pause OWNER TO keeper;

CREATE VIEW public.paused_fates AS
 SELECT past_pause.id
   FROM public.past_pause
UNION ALL
 SELECT paused_logged.id
   FROM public.paused_logged
UNION ALL
 SELECT (- paused_unlogged.id) AS id
   FROM public.paused_unlogged;

ALTER TABLE public.paused_fates OWNER TO keeper;

CREATE VIEW public.ranked AS
 SELECT g.k,
    g.total,
    rank() OVER (ORDER BY g.total DESC) AS rank
   FROM ( SELECT kept.key_1 AS k,
            kept.state_2 AS total
           FROM ( SELECT results.key_1,
                    results.state_2,
                    results.state_3
                   FROM dsqos_store.query_21_results results) kept
          WHERE (kept.state_3 > 1)) g
  ORDER BY g.total DESC, g.k
 LIMIT 3;

ALTER TABLE public.ranked OWNER TO keeper;

CREATE VIEW public.relayed_total AS
 SELECT kept.state_1 AS sum,
    (kept.state_2 > (0)::double precision) AS uncertain
   FROM ( SELECT dsqos.finish_states(35, 1, results.state_1, NULL::double precision) AS state_1,
            dsqos.finish_states(35, 2, results.state_2, NULL::double precision) AS state_2
           FROM dsqos_store.query_35_results results) kept;

ALTER TABLE public.relayed_total OWNER TO keeper;

CREATE VIEW public.retained_by_column AS
 SELECT kept.value_1 AS id,
    kept.value_2 AS at
   FROM ( SELECT results.value_1,
            results.value_2
           FROM dsqos_store.query_26_results results) kept;

ALTER TABLE public.retained_by_column OWNER TO keeper;

CREATE VIEW public.retained_by_key AS
 SELECT kept.key_1 AS at,
    kept.state_2 AS count
   FROM ( SELECT results.key_1,
            results.state_2
           FROM dsqos_store.query_25_results results) kept;

ALTER TABLE public.retained_by_key OWNER TO keeper;

CREATE VIEW public.retained_groups AS
 SELECT kept.key_1 AS k,
    kept.state_2 AS count
   FROM ( SELECT results.key_1,
            results.state_2
           FROM dsqos_store.query_24_results results) kept;

ALTER TABLE public.retained_groups OWNER TO keeper;

CREATE VIEW public.retained_rows AS
 SELECT kept.value_1 AS id
   FROM ( SELECT results.value_1
           FROM dsqos_store.query_23_results results) kept;

ALTER TABLE public.retained_rows OWNER TO keeper;

CREATE TABLE public.sent (
    last_id integer
);

ALTER TABLE public.sent OWNER TO keeper;

CREATE VIEW public.tick_moves AS
 SELECT kept.key_1 AS price,
    kept.state_2 AS sum
   FROM ( SELECT results.key_1,
            results.state_2
           FROM dsqos_store.query_37_results results) kept;

ALTER TABLE public.tick_moves OWNER TO keeper;

CREATE VIEW public.timed_distinct AS
 SELECT DISTINCT kept.key_1 AS k,
    kept.key_2 AS doc
   FROM ( SELECT results.key_1,
            results.key_2
           FROM dsqos_store.query_5_results results
          WHERE (results.slot > (statement_timestamp() - '855360:00:00'::interval))) kept;

ALTER TABLE public.timed_distinct OWNER TO keeper;

CREATE VIEW public.timed_distinct_values AS
 SELECT kept.key_1 AS k,
    kept.mark_2 AS count,
    kept.mark_4 AS sum,
    kept.mark_6 AS pairs,
    kept.state_9 AS avg
   FROM ( SELECT results.key_1,
            count(DISTINCT results.argument_3) FILTER (WHERE results.mark_2) AS mark_2,
            NULL::boolean AS argument_3,
            sum(DISTINCT results.argument_5) FILTER (WHERE results.mark_4) AS mark_4,
            NULL::boolean AS argument_5,
            count(DISTINCT ROW(results.argument_7, results.argument_8)) FILTER (WHERE results.mark_6) AS mark_6,
            NULL::boolean AS argument_7,
            NULL::boolean AS argument_8,
            dsqos.finish_states(17, 9, results.state_9, NULL::numeric) FILTER (WHERE (results.part = 0)) AS state_9
           FROM dsqos_store.query_17_results results
          WHERE (results.slot > (statement_timestamp() - '855360:00:00'::interval))
          GROUP BY results.key_1) kept;

ALTER TABLE public.timed_distinct_values OWNER TO keeper;

CREATE VIEW public.timed_groups AS
 SELECT kept.key_1 AS k,
    kept.state_2 AS count,
    kept.state_3 AS mean,
    kept.state_4 AS total,
    kept.state_5 AS var_samp,
    kept.state_6 AS mean_id,
    kept.state_7 AS mean_x,
    interval_div(kept.state_8, (kept.state_9)::double precision) AS mean_span,
    kept.state_10 AS max,
    kept.state_11 AS sum
   FROM ( SELECT results.key_1,
            dsqos.finish_states(11, 2, results.state_2, NULL::bigint) AS state_2,
            dsqos.finish_states(11, 3, results.state_3, NULL::numeric) AS state_3,
            dsqos.finish_states(11, 4, results.state_4, NULL::numeric) AS state_4,
            dsqos.finish_states(11, 5, results.state_5, NULL::numeric) AS state_5,
            dsqos.finish_states(11, 6, results.state_6, NULL::numeric) AS state_6,
            dsqos.finish_states(11, 7, results.state_7, NULL::double precision) AS state_7,
            dsqos.finish_states(11, 8, results.state_8, NULL::interval) AS state_8,
            dsqos.finish_states(11, 9, results.state_9, NULL::bigint) AS state_9,
            dsqos.finish_states(11, 10, results.state_10, NULL::timestamp with time zone) AS state_10,
            dsqos.finish_states(11, 11, results.state_11, NULL::numeric) AS state_11
           FROM dsqos_store.query_11_results results
          WHERE (results.slot > (statement_timestamp() - '855360:00:00'::interval))
          GROUP BY results.key_1) kept;

ALTER TABLE public.timed_groups OWNER TO keeper;

CREATE VIEW public.timed_latest AS
 SELECT DISTINCT ON (kept.key_1) kept.key_1 AS k,
    kept.value_2 AS id,
    kept.value_3 AS n
   FROM ( SELECT results.key_1,
            results.value_2,
            results.value_3
           FROM dsqos_store.query_8_results results
          WHERE (results.slot > (statement_timestamp() - '855360:00:00'::interval))) kept
  ORDER BY kept.key_1, kept.value_3 DESC, kept.value_2;

ALTER TABLE public.timed_latest OWNER TO keeper;

CREATE VIEW public.timed_pair_groups AS
 SELECT kept.key_1 AS k,
    kept.state_2 AS count,
    kept.state_3 AS avg
   FROM ( SELECT results.key_1,
            results.state_2,
            dsqos.finish_state(29, 3, results.state_3, NULL::numeric) AS state_3
           FROM dsqos_store.query_29_results results) kept;

ALTER TABLE public.timed_pair_groups OWNER TO keeper;

CREATE VIEW public.timed_pairs AS
 SELECT kept.value_1 AS ask,
    kept.value_2 AS bid
   FROM ( SELECT results.value_1,
            results.value_2
           FROM dsqos_store.query_28_results results) kept;

ALTER TABLE public.timed_pairs OWNER TO keeper;

CREATE VIEW public.timed_rows AS
 SELECT kept.value_1 AS id,
    kept.value_2 AS n,
    kept.value_3 AS t,
    kept.value_4 AS name
   FROM ( SELECT results.value_1,
            results.value_2,
            results.value_3,
            results.value_4
           FROM dsqos_store.query_2_results results
          WHERE (results.slot > (statement_timestamp() - '855360:00:00'::interval))) kept;

ALTER TABLE public.timed_rows OWNER TO keeper;

CREATE VIEW public.timed_total AS
 SELECT kept.state_1 AS count,
    kept.state_2 AS sum,
    kept.state_3 AS min,
    kept.state_4 AS bool_or
   FROM ( SELECT dsqos.finish_states(14, 1, results.state_1, NULL::bigint) AS state_1,
            dsqos.finish_states(14, 2, results.state_2, NULL::numeric) AS state_2,
            dsqos.finish_states(14, 3, results.state_3, NULL::integer) AS state_3,
            dsqos.finish_states(14, 4, results.state_4, NULL::boolean) AS state_4
           FROM dsqos_store.query_14_results results
          WHERE (results.slot > (statement_timestamp() - '855360:00:00'::interval))) kept;

ALTER TABLE public.timed_total OWNER TO keeper;

CREATE UNLOGGED TABLE public.unread (
    id integer
);

ALTER TABLE public.unread OWNER TO keeper;

CREATE VIEW public.unread_ids AS
 SELECT unread.id
   FROM public.unread;

ALTER TABLE public.unread_ids OWNER TO keeper;

CREATE VIEW watch.dsqos_dead_letters AS
 SELECT dsqos_dead_letters.query,
    dsqos_dead_letters.stream,
    dsqos_dead_letters.at,
    dsqos_dead_letters.sqlstate,
    dsqos_dead_letters.message,
    dsqos_dead_letters.payload,
    dsqos_dead_letters.id
   FROM public.dsqos_dead_letters;

ALTER TABLE watch.dsqos_dead_letters OWNER TO keeper;

CREATE VIEW watch.dsqos_queries AS
 SELECT dsqos_queries.name,
    dsqos_queries.kind,
    dsqos_queries.owner,
    dsqos_queries.streams,
    dsqos_queries.targets,
    dsqos_queries.sql,
    dsqos_queries.window_time,
    dsqos_queries.window_rows,
    dsqos_queries.retain,
    dsqos_queries.retain_column,
    dsqos_queries.settings
   FROM public.dsqos_queries;

ALTER TABLE watch.dsqos_queries OWNER TO keeper;

CREATE VIEW watch.dsqos_stats_queries AS
 SELECT dsqos_stats_queries.name,
    dsqos_stats_queries.kind,
    dsqos_stats_queries.state,
    dsqos_stats_queries.batches,
    dsqos_stats_queries.rows_in,
    dsqos_stats_queries.rows_out,
    dsqos_stats_queries.errors,
    dsqos_stats_queries.last_error,
    dsqos_stats_queries.dead_letters,
    dsqos_stats_queries.complete_through,
    dsqos_stats_queries.cost_per_row_us
   FROM public.dsqos_stats_queries;

ALTER TABLE watch.dsqos_stats_queries OWNER TO keeper;

CREATE VIEW watch.dsqos_stats_reservations AS
 SELECT dsqos_stats_reservations.stream,
    dsqos_stats_reservations.rate,
    dsqos_stats_reservations.jitter,
    dsqos_stats_reservations.cpu_share,
    dsqos_stats_reservations.buffer_rows,
    dsqos_stats_reservations.delay_bound,
    dsqos_stats_reservations.steady,
    dsqos_stats_reservations.overflows,
    dsqos_stats_reservations.underflows,
    dsqos_stats_reservations.adaptations,
    dsqos_stats_reservations.robustness,
    dsqos_stats_reservations.state,
    dsqos_stats_reservations.paced,
    dsqos_stats_reservations.period,
    dsqos_stats_reservations.declared_rate,
    dsqos_stats_reservations.guaranteed_rate,
    dsqos_stats_reservations.claimed_share
   FROM public.dsqos_stats_reservations;

ALTER TABLE watch.dsqos_stats_reservations OWNER TO keeper;

CREATE VIEW watch.dsqos_streams AS
 SELECT dsqos_streams.stream,
    dsqos_streams.owner,
    dsqos_streams.logged,
    dsqos_streams.paused,
    dsqos_streams.deadline,
    dsqos_streams.max_loss,
    dsqos_streams.priority,
    dsqos_streams.on_miss,
    dsqos_streams.channel,
    dsqos_streams.weight_column,
    dsqos_streams.batch_timeout,
    dsqos_streams.max_backlog,
    dsqos_streams.on_full,
    dsqos_streams.update_key,
    dsqos_streams.update_column,
    dsqos_streams.update_change,
    dsqos_streams.update_delta,
    dsqos_streams.update_interval,
    dsqos_streams.min_frequency,
    dsqos_streams.loss_step,
    dsqos_streams.frequency_step,
    dsqos_streams.step_mode
   FROM public.dsqos_streams;

ALTER TABLE watch.dsqos_streams OWNER TO keeper;

CREATE VIEW watch.definitions AS
 SELECT ('stream '::text || (s.*)::text) AS line
   FROM watch.dsqos_streams s
UNION ALL
 SELECT ('query '::text || (ROW(dsqos_queries.name, dsqos_queries.kind, dsqos_queries.owner, dsqos_queries.streams, dsqos_queries.targets, dsqos_queries.window_time, dsqos_queries.window_rows, dsqos_queries.retain, dsqos_queries.retain_column))::text) AS line
   FROM watch.dsqos_queries
UNION ALL
 SELECT ('dead letter '::text || (ROW(dsqos_dead_letters.id, dsqos_dead_letters.query, dsqos_dead_letters.stream, EXTRACT(epoch FROM dsqos_dead_letters.at), dsqos_dead_letters.sqlstate, dsqos_dead_letters.message, dsqos_dead_letters.payload))::text) AS line
   FROM watch.dsqos_dead_letters
UNION ALL
 SELECT ('failed '::text || dsqos_stats_queries.name) AS line
   FROM watch.dsqos_stats_queries
  WHERE (dsqos_stats_queries.state = 'failed'::text)
UNION ALL
 SELECT ('reservation '::text || (ROW(dsqos_stats_reservations.stream, dsqos_stats_reservations.declared_rate, dsqos_stats_reservations.jitter, dsqos_stats_reservations.paced))::text) AS line
   FROM watch.dsqos_stats_reservations;

ALTER TABLE watch.definitions OWNER TO keeper;

CREATE VIEW watch.dsqos_stats AS
 SELECT dsqos_stats.stream,
    dsqos_stats.state,
    dsqos_stats.deadline,
    dsqos_stats.priority,
    dsqos_stats.max_loss,
    dsqos_stats.arrived,
    dsqos_stats.processed,
    dsqos_stats.filtered,
    dsqos_stats.shed,
    dsqos_stats.expired,
    dsqos_stats.removed,
    dsqos_stats.backlog,
    dsqos_stats.missed,
    dsqos_stats.failed,
    dsqos_stats.rejected,
    dsqos_stats.oldest_waiting,
    dsqos_stats.shed_factor,
    dsqos_stats.frequency,
    dsqos_stats.utility,
    dsqos_stats.rows_per_s,
    dsqos_stats.latency_p50_ms,
    dsqos_stats.latency_p99_ms,
    dsqos_stats.latency_max_ms,
    dsqos_stats.update_change,
    dsqos_stats.update_delta,
    dsqos_stats.update_interval,
    dsqos_stats.worker,
    dsqos_stats.cause
   FROM public.dsqos_stats;

ALTER TABLE watch.dsqos_stats OWNER TO keeper;

CREATE VIEW watch.dsqos_stats_controller AS
 SELECT dsqos_stats_controller.worker,
    dsqos_stats_controller.pid,
    dsqos_stats_controller.controller,
    dsqos_stats_controller.utilization,
    dsqos_stats_controller.requested_utilization,
    dsqos_stats_controller.miss_ratio,
    dsqos_stats_controller.error,
    dsqos_stats_controller.signal,
    dsqos_stats_controller.shed_factor,
    dsqos_stats_controller.admitting
   FROM public.dsqos_stats_controller;

ALTER TABLE watch.dsqos_stats_controller OWNER TO keeper;

CREATE VIEW watch.dsqos_stats_events AS
 SELECT dsqos_stats_events.id,
    dsqos_stats_events.at,
    dsqos_stats_events.kind,
    dsqos_stats_events.stream,
    dsqos_stats_events.detail
   FROM public.dsqos_stats_events;

ALTER TABLE watch.dsqos_stats_events OWNER TO keeper;

CREATE VIEW watch.dsqos_stats_history AS
 SELECT dsqos_stats_history.at,
    dsqos_stats_history.worker,
    dsqos_stats_history.pid,
    dsqos_stats_history.controller,
    dsqos_stats_history.utilization,
    dsqos_stats_history.requested_utilization,
    dsqos_stats_history.miss_ratio,
    dsqos_stats_history.error,
    dsqos_stats_history.signal,
    dsqos_stats_history.shed_factor,
    dsqos_stats_history.admitting
   FROM public.dsqos_stats_history;

ALTER TABLE watch.dsqos_stats_history OWNER TO keeper;

CREATE VIEW watch.health AS
 SELECT health.name,
    health.ok,
    health.detail,
    health.hint
   FROM dsqos.health() health(name, ok, detail, hint);

ALTER TABLE watch.health OWNER TO keeper;

COPY dsqos.dead_letter (stream, query_id, id, at, sqlstate, message, payload, weight, arrived_at) FROM stdin;
public.jobs	39	1	2026-12-25 16:17:24.670699+00	23514	new row for relation "accepted" violates check constraint "picky": Failing row contains (5).	{"id": 5}	1	2026-12-25 16:17:24.622763+00
public.jobs	39	2	2026-12-25 16:17:24.689705+00	23514	new row for relation "accepted" violates check constraint "picky": Failing row contains (10).	{"id": 10}	1	2026-12-25 16:17:24.681714+00
public.jobs	40	3	2026-12-25 16:17:24.689892+00	22012	division by zero	{"id": 9}	1	2026-12-25 16:17:24.681714+00
public.jobs	39	4	2026-12-25 16:17:24.700825+00	23514	new row for relation "accepted" violates check constraint "picky": Failing row contains (15).	{"id": 15}	1	2026-12-25 16:17:24.696738+00
public.jobs	40	5	2026-12-25 16:17:24.701009+00	22012	division by zero	{"id": 18}	1	2026-12-25 16:17:24.696738+00
public.heard	0	6	2026-12-25 16:17:24.705379+00	22P02	invalid input syntax for type integer: "seven"	{"id": "seven"}	\N	\N
public.heard	0	7	2026-12-25 16:17:24.705402+00	22P02	invalid input syntax for type json: Token "not" is invalid.	not JSON	\N	\N
public.jobs	39	9	2026-12-25 16:17:24.715226+00	23514	new row for relation "accepted" violates check constraint "picky": Failing row contains (20).	{"id": 20}	1	2026-12-25 16:17:24.708761+00
public.jobs	41	10	2026-12-25 16:17:24.7155+00	42501	permission denied for table audited	{"id": 19}	1	2026-12-25 16:17:24.708761+00
public.jobs	41	11	2026-12-25 16:17:24.71551+00	42501	permission denied for table audited	{"id": 20}	1	2026-12-25 16:17:24.708761+00
public.jobs	41	12	2026-12-25 16:17:24.715515+00	42501	permission denied for table audited	{"id": 21}	1	2026-12-25 16:17:24.708761+00
public.jobs	41	13	2026-12-25 16:17:24.715518+00	42501	permission denied for table audited	{"id": 22}	1	2026-12-25 16:17:24.708761+00
public.jobs	41	14	2026-12-25 16:17:24.715521+00	42501	permission denied for table audited	{"id": 23}	1	2026-12-25 16:17:24.708761+00
public.jobs	41	15	2026-12-25 16:17:24.715524+00	42501	permission denied for table audited	{"id": 24}	1	2026-12-25 16:17:24.708761+00
public.jobs	39	16	2026-12-25 16:17:24.725353+00	23514	new row for relation "accepted" violates check constraint "picky": Failing row contains (25).	{"id": 25}	1	2026-12-25 16:17:24.720364+00
public.jobs	39	17	2026-12-25 16:17:24.725502+00	23514	new row for relation "accepted" violates check constraint "picky": Failing row contains (30).	{"id": 30}	1	2026-12-25 16:17:24.720364+00
public.jobs	40	18	2026-12-25 16:17:24.725788+00	22012	division by zero	{"id": 27}	1	2026-12-25 16:17:24.720364+00
public.jobs	41	19	2026-12-25 16:17:24.725831+00	42501	permission denied for table audited	{"id": 25}	1	2026-12-25 16:17:24.720364+00
public.jobs	41	20	2026-12-25 16:17:24.725837+00	42501	permission denied for table audited	{"id": 26}	1	2026-12-25 16:17:24.720364+00
public.jobs	41	21	2026-12-25 16:17:24.72584+00	42501	permission denied for table audited	{"id": 27}	1	2026-12-25 16:17:24.720364+00
public.jobs	41	22	2026-12-25 16:17:24.725844+00	42501	permission denied for table audited	{"id": 28}	1	2026-12-25 16:17:24.720364+00
public.jobs	41	23	2026-12-25 16:17:24.725847+00	42501	permission denied for table audited	{"id": 29}	1	2026-12-25 16:17:24.720364+00
public.jobs	41	24	2026-12-25 16:17:24.72585+00	42501	permission denied for table audited	{"id": 30}	1	2026-12-25 16:17:24.720364+00
\.

COPY dsqos.query (id, view, schema_name, query_name, sql, settings, sources, targets, window_time, window_rows, retain, retain_column, failure_state, failure) FROM stdin;
1	public.all_rows	\N	\N	SELECT id, n, upper(left(t, 5)) AS t, name FROM events LEFT JOIN names USING (k) WHERE id % 4 > 0	{"search_path=public, pg_temp",TimeZone=UTC,"DateStyle=ISO, MDY",IntervalStyle=postgres}	{public.events}	{}	\N	\N	\N	\N	\N	\N
2	public.timed_rows	\N	\N	SELECT id, n, upper(left(t, 5)) AS t, name FROM events LEFT JOIN names USING (k) WHERE id % 4 > 0	{"search_path=public, pg_temp",TimeZone=UTC,"DateStyle=ISO, MDY",IntervalStyle=postgres}	{public.events}	{}	855360:00:00	\N	\N	\N	\N	\N
3	public.last_rows	\N	\N	SELECT id, n, upper(left(t, 5)) AS t, name FROM events LEFT JOIN names USING (k) WHERE id % 4 > 0	{"search_path=public, pg_temp",TimeZone=UTC,"DateStyle=ISO, MDY",IntervalStyle=postgres}	{public.events}	{}	\N	20	\N	\N	\N	\N
4	public.all_distinct	\N	\N	SELECT DISTINCT k, doc FROM events	{"search_path=public, pg_temp",TimeZone=UTC,"DateStyle=ISO, MDY",IntervalStyle=postgres}	{public.events}	{}	\N	\N	\N	\N	\N	\N
5	public.timed_distinct	\N	\N	SELECT DISTINCT k, doc FROM events	{"search_path=public, pg_temp",TimeZone=UTC,"DateStyle=ISO, MDY",IntervalStyle=postgres}	{public.events}	{}	855360:00:00	\N	\N	\N	\N	\N
6	public.last_distinct	\N	\N	SELECT DISTINCT k, doc FROM events	{"search_path=public, pg_temp",TimeZone=UTC,"DateStyle=ISO, MDY",IntervalStyle=postgres}	{public.events}	{}	\N	20	\N	\N	\N	\N
7	public.all_latest	\N	\N	SELECT DISTINCT ON (k) k, id, n FROM events ORDER BY k, n DESC, id	{"search_path=public, pg_temp",TimeZone=UTC,"DateStyle=ISO, MDY",IntervalStyle=postgres}	{public.events}	{}	\N	\N	\N	\N	\N	\N
8	public.timed_latest	\N	\N	SELECT DISTINCT ON (k) k, id, n FROM events ORDER BY k, n DESC, id	{"search_path=public, pg_temp",TimeZone=UTC,"DateStyle=ISO, MDY",IntervalStyle=postgres}	{public.events}	{}	855360:00:00	\N	\N	\N	\N	\N
9	public.last_latest	\N	\N	SELECT DISTINCT ON (k) k, id, n FROM events ORDER BY k, n DESC, id	{"search_path=public, pg_temp",TimeZone=UTC,"DateStyle=ISO, MDY",IntervalStyle=postgres}	{public.events}	{}	\N	20	\N	\N	\N	\N
10	public.all_groups	\N	\N	SELECT k, count(*), avg(n) AS mean, sum(id::bigint) AS total, var_samp(n), avg(id) AS mean_id,\n                       avg(x) AS mean_x, avg(span) AS mean_span, max(at), sum(n) FILTER (WHERE id % 2 = 0)\n                FROM events GROUP BY k	{"search_path=public, pg_temp",TimeZone=UTC,"DateStyle=ISO, MDY",IntervalStyle=postgres}	{public.events}	{}	\N	\N	\N	\N	\N	\N
11	public.timed_groups	\N	\N	SELECT k, count(*), avg(n) AS mean, sum(id::bigint) AS total, var_samp(n), avg(id) AS mean_id,\n                       avg(x) AS mean_x, avg(span) AS mean_span, max(at), sum(n) FILTER (WHERE id % 2 = 0)\n                FROM events GROUP BY k	{"search_path=public, pg_temp",TimeZone=UTC,"DateStyle=ISO, MDY",IntervalStyle=postgres}	{public.events}	{}	855360:00:00	\N	\N	\N	\N	\N
12	public.last_groups	\N	\N	SELECT k, count(*), avg(n) AS mean, sum(id::bigint) AS total, var_samp(n), avg(id) AS mean_id,\n                       avg(x) AS mean_x, avg(span) AS mean_span, max(at), sum(n) FILTER (WHERE id % 2 = 0)\n                FROM events GROUP BY k	{"search_path=public, pg_temp",TimeZone=UTC,"DateStyle=ISO, MDY",IntervalStyle=postgres}	{public.events}	{}	\N	20	\N	\N	\N	\N
13	public.all_total	\N	\N	SELECT count(*), sum(n), min(id), bool_or(k = 3) FROM events	{"search_path=public, pg_temp",TimeZone=UTC,"DateStyle=ISO, MDY",IntervalStyle=postgres}	{public.events}	{}	\N	\N	\N	\N	\N	\N
14	public.timed_total	\N	\N	SELECT count(*), sum(n), min(id), bool_or(k = 3) FROM events	{"search_path=public, pg_temp",TimeZone=UTC,"DateStyle=ISO, MDY",IntervalStyle=postgres}	{public.events}	{}	855360:00:00	\N	\N	\N	\N	\N
15	public.last_total	\N	\N	SELECT count(*), sum(n), min(id), bool_or(k = 3) FROM events	{"search_path=public, pg_temp",TimeZone=UTC,"DateStyle=ISO, MDY",IntervalStyle=postgres}	{public.events}	{}	\N	20	\N	\N	\N	\N
16	public.all_distinct_values	\N	\N	SELECT k, count(DISTINCT doc), sum(DISTINCT n), count(DISTINCT (n, doc)) AS pairs,\n                                avg(n) FROM events GROUP BY k	{"search_path=public, pg_temp",TimeZone=UTC,"DateStyle=ISO, MDY",IntervalStyle=postgres}	{public.events}	{}	\N	\N	\N	\N	\N	\N
17	public.timed_distinct_values	\N	\N	SELECT k, count(DISTINCT doc), sum(DISTINCT n), count(DISTINCT (n, doc)) AS pairs,\n                                avg(n) FROM events GROUP BY k	{"search_path=public, pg_temp",TimeZone=UTC,"DateStyle=ISO, MDY",IntervalStyle=postgres}	{public.events}	{}	855360:00:00	\N	\N	\N	\N	\N
18	public.last_distinct_values	\N	\N	SELECT k, count(DISTINCT doc), sum(DISTINCT n), count(DISTINCT (n, doc)) AS pairs,\n                                avg(n) FROM events GROUP BY k	{"search_path=public, pg_temp",TimeZone=UTC,"DateStyle=ISO, MDY",IntervalStyle=postgres}	{public.events}	{}	\N	20	\N	\N	\N	\N
19	public.long_keys	\N	\N	SELECT t, doc, count(*) FROM events GROUP BY t, doc	{"search_path=public, pg_temp",TimeZone=UTC,"DateStyle=ISO, MDY",IntervalStyle=postgres}	{public.events}	{}	\N	\N	\N	\N	\N	\N
20	public.long_values	\N	\N	SELECT count(DISTINCT t) FROM events	{"search_path=public, pg_temp",TimeZone=UTC,"DateStyle=ISO, MDY",IntervalStyle=postgres}	{public.events}	{}	\N	\N	\N	\N	\N	\N
21	public.ranked	\N	\N	\n    SELECT k, total, rank() OVER (ORDER BY total DESC)\n    FROM (SELECT k, sum(id) AS total FROM events GROUP BY k HAVING count(*) > 1) g\n    ORDER BY total DESC, k LIMIT 3	{"search_path=public, pg_temp",TimeZone=UTC,"DateStyle=ISO, MDY",IntervalStyle=postgres}	{public.events}	{}	\N	\N	\N	\N	\N	\N
22	public.both_sides	\N	\N	SELECT k, count(*) FROM (SELECT k FROM asks UNION ALL SELECT k FROM bids) u GROUP BY k	{"search_path=public, pg_temp",TimeZone=UTC,"DateStyle=ISO, MDY",IntervalStyle=postgres}	{public.asks,public.bids}	{}	\N	\N	\N	\N	\N	\N
23	public.retained_rows	\N	\N	SELECT id FROM events	{"search_path=public, pg_temp",TimeZone=UTC,"DateStyle=ISO, MDY",IntervalStyle=postgres}	{public.events}	{}	\N	\N	855360:00:00	\N	\N	\N
24	public.retained_groups	\N	\N	SELECT k, count(*) FROM events GROUP BY k	{"search_path=public, pg_temp",TimeZone=UTC,"DateStyle=ISO, MDY",IntervalStyle=postgres}	{public.events}	{}	\N	\N	855360:00:00	\N	\N	\N
25	public.retained_by_key	\N	\N	SELECT at, count(*) FROM events GROUP BY at	{"search_path=public, pg_temp",TimeZone=UTC,"DateStyle=ISO, MDY",IntervalStyle=postgres}	{public.events}	{}	\N	\N	855360:00:00	at	\N	\N
26	public.retained_by_column	\N	\N	SELECT id, at FROM events	{"search_path=public, pg_temp",TimeZone=UTC,"DateStyle=ISO, MDY",IntervalStyle=postgres}	{public.events}	{}	\N	\N	855360:00:00	at	\N	\N
27	public.local_days	\N	\N	SELECT date_trunc('day', at) AS day, date_trunc('day', max(at)) AS read_day, count(*)\n      FROM events GROUP BY 1	{"search_path=public, pg_temp",TimeZone=Asia/Kolkata,"DateStyle=ISO, MDY",IntervalStyle=postgres}	{public.events}	{}	\N	\N	\N	\N	\N	\N
28	public.timed_pairs	\N	\N	SELECT a.id AS ask, b.id AS bid FROM asks a JOIN bids b ON a.id = b.id - 9	{"search_path=public, pg_temp",TimeZone=UTC,"DateStyle=ISO, MDY",IntervalStyle=postgres}	{public.asks,public.bids}	{}	855360:00:00	\N	\N	\N	\N	\N
29	public.timed_pair_groups	\N	\N	SELECT a.k, count(*), avg(e.n) FROM asks a JOIN bids b ON b.id = a.id - 8 JOIN events e ON e.id = a.id + 7\n     GROUP BY a.k	{"search_path=public, pg_temp",TimeZone=UTC,"DateStyle=ISO, MDY",IntervalStyle=postgres}	{public.asks,public.bids,public.events}	{}	855360:00:00	\N	\N	\N	\N	\N
30	public.own_pairs	\N	\N	SELECT a.id, b.k FROM bids a JOIN bids b ON a.id = b.id + 10	{"search_path=public, pg_temp",TimeZone=UTC,"DateStyle=ISO, MDY",IntervalStyle=postgres}	{public.bids}	{}	855360:00:00	\N	\N	\N	\N	\N
31	public.near_pairs	\N	\N	SELECT a.k, count(*), sum(a.id * b.id) FROM asks a JOIN bids b USING (k) GROUP BY a.k	{"search_path=public, pg_temp",TimeZone=UTC,"DateStyle=ISO, MDY",IntervalStyle=postgres}	{public.asks,public.bids}	{}	\N	10	\N	\N	\N	\N
32	\N	public	matches	INSERT INTO matches SELECT a.id, b.id FROM asks a JOIN bids b ON a.id = b.id + 11	{"search_path=public, pg_temp",TimeZone=UTC,"DateStyle=ISO, MDY",IntervalStyle=postgres}	{public.asks,public.bids}	{public.matches}	855360:00:00	\N	\N	\N	\N	\N
33	\N	public	balances	\n    INSERT INTO balances SELECT k, sum(id) FROM asks GROUP BY k\n    ON CONFLICT (k) DO UPDATE SET total = balances.total + excluded.total	{"search_path=public, pg_temp",TimeZone=UTC,"DateStyle=ISO, MDY",IntervalStyle=postgres}	{public.asks}	{public.balances}	\N	\N	\N	\N	\N	\N
34	\N	public	relay	INSERT INTO relayed SELECT id, 2 * dsqos.weight() FROM events WHERE k = 1	{"search_path=public, pg_temp",TimeZone=UTC,"DateStyle=ISO, MDY",IntervalStyle=postgres}	{public.events}	{public.relayed}	\N	\N	\N	\N	\N	\N
35	public.relayed_total	\N	\N	SELECT sum(id * dsqos.weight()), dsqos.standard_error(1, dsqos.weight()) > 0 AS uncertain FROM relayed	{"search_path=public, pg_temp",TimeZone=UTC,"DateStyle=ISO, MDY",IntervalStyle=postgres}	{public.relayed}	{}	\N	\N	\N	\N	\N	\N
36	public.heard_ids	\N	\N	SELECT id FROM heard	{"search_path=public, pg_temp",TimeZone=UTC,"DateStyle=ISO, MDY",IntervalStyle=postgres}	{public.heard}	{}	\N	\N	\N	\N	\N	\N
37	public.tick_moves	\N	\N	SELECT price, sum(dsqos.weight()) FROM ticks GROUP BY price	{"search_path=public, pg_temp",TimeZone=UTC,"DateStyle=ISO, MDY",IntervalStyle=postgres}	{public.ticks}	{}	\N	\N	\N	\N	\N	\N
38	public.level_moves	\N	\N	SELECT price, count(*) FROM levels GROUP BY price	{"search_path=public, pg_temp",TimeZone=UTC,"DateStyle=ISO, MDY",IntervalStyle=postgres}	{public.levels}	{}	\N	\N	\N	\N	\N	\N
39	\N	public	accept	INSERT INTO accepted SELECT id FROM jobs	{"search_path=public, pg_temp",TimeZone=UTC,"DateStyle=ISO, MDY",IntervalStyle=postgres}	{public.jobs}	{public.accepted}	\N	\N	\N	\N	\N	\N
40	public.quotients	\N	\N	SELECT id, 100 / (id % 9 + extra) AS quotient FROM jobs, margin	{"search_path=public, pg_temp",TimeZone=UTC,"DateStyle=ISO, MDY",IntervalStyle=postgres}	{public.jobs}	{}	\N	\N	\N	\N	\N	\N
42	public.past_pause	\N	\N	SELECT id FROM paused_logged UNION ALL SELECT -id FROM paused_unlogged	{"search_path=public, pg_temp",TimeZone=UTC,"DateStyle=ISO, MDY",IntervalStyle=postgres}	{public.paused_logged,public.paused_unlogged}	{}	\N	\N	\N	\N	\N	\N
43	public.bookings	\N	\N	SELECT count(*), sum(id) FROM booked	{"search_path=public, pg_temp",TimeZone=UTC,"DateStyle=ISO, MDY",IntervalStyle=postgres}	{public.booked}	{}	\N	\N	\N	\N	\N	\N
41	\N	public	audit	INSERT INTO audited SELECT id FROM jobs	{"search_path=public, pg_temp",TimeZone=UTC,"DateStyle=ISO, MDY",IntervalStyle=postgres}	{public.jobs}	{public.audited}	\N	\N	\N	\N	42501	permission denied for table audited
\.

COPY dsqos.query_source (stream, query_id) FROM stdin;
public.events	1
public.events	2
public.events	3
public.events	4
public.events	5
public.events	6
public.events	7
public.events	8
public.events	9
public.events	10
public.events	11
public.events	12
public.events	13
public.events	14
public.events	15
public.events	16
public.events	17
public.events	18
public.events	19
public.events	20
public.events	21
public.asks	22
public.bids	22
public.events	23
public.events	24
public.events	25
public.events	26
public.events	27
public.asks	28
public.bids	28
public.asks	29
public.bids	29
public.events	29
public.bids	30
public.asks	31
public.bids	31
public.asks	32
public.bids	32
public.asks	33
public.events	34
public.relayed	35
public.heard	36
public.ticks	37
public.levels	38
public.jobs	39
public.jobs	40
public.paused_logged	42
public.paused_unlogged	42
public.booked	43
public.jobs	41
\.

COPY dsqos.reservation (stream, rate, jitter, paced, granted_at) FROM stdin;
public.booked	20	00:00:01	f	2026-12-25 16:17:24.70366+00
\.

COPY dsqos.reservation_stage (stream, step, stage, level, deadline, reach, fixed_us, row_us) FROM stdin;
public.booked	0	public.booked	0	00:00:10	1	89.64	0.3588
\.

COPY dsqos.stream (stream, paused, deadline, max_loss, priority, on_miss, channel, weight_column, batch_timeout, max_backlog, on_full, update_key, update_column, update_change, update_delta, update_interval, min_frequency, loss_step, frequency_step, step_mode) FROM stdin;
public.events	f	00:00:01	0	1	process	\N	\N	00:00:05	10000000	wait	\N	\N	\N	\N	\N	1	0.1	0.1	linear
public.asks	f	00:00:01	0	1	process	\N	\N	00:00:05	10000000	wait	\N	\N	\N	\N	\N	1	0.1	0.1	linear
public.bids	f	00:00:01	0	1	process	\N	\N	00:00:05	10000000	wait	\N	\N	\N	\N	\N	1	0.1	0.1	linear
public.relayed	f	00:00:01	0	1	process	\N	w	00:00:05	10000000	wait	\N	\N	\N	\N	\N	1	0.1	0.1	linear
public.heard	f	00:00:01	0	1	process	Heard	\N	00:00:05	10000000	wait	\N	\N	\N	\N	\N	1	0.1	0.1	linear
public.jobs	f	00:00:01	0	1	process	\N	\N	00:00:05	10000000	wait	\N	\N	\N	\N	\N	1	0.1	0.1	linear
public.booked	f	00:00:10	0	1	process	\N	\N	00:00:05	10000000	wait	\N	\N	\N	\N	\N	1	0.1	0.1	linear
public.unread	f	00:00:01	0	1	process	\N	\N	00:00:05	10000000	wait	\N	\N	\N	\N	\N	1	0.1	0.1	linear
public.ticks	f	01:00:00	0.25	3	drop	\N	\N	00:01:00	123456	error	{id}	price	0.05	\N	02:00:00	0.5	0.2	0.3	geometric
public.levels	f	00:00:01	0	1	process	\N	\N	00:00:05	10000000	wait	{id}	price	\N	5	\N	1	0.1	0.1	linear
public.paused_logged	t	00:00:01	0	1	process	\N	\N	00:00:05	10000000	wait	\N	\N	\N	\N	\N	1	0.1	0.1	linear
public.paused_unlogged	t	00:00:01	0	1	process	\N	\N	00:00:05	10000000	wait	\N	\N	\N	\N	\N	1	0.1	0.1	linear
\.

COPY dsqos_store.query_10_results (touched, part, key_1, state_2, state_3, state_4, state_5, state_6, state_7, state_8, state_9, state_10, state_11) FROM stdin;
2026-12-25 16:17:24.719734+00	0	2	6	\\x1002904f0000000f000000000000000500000002000000000000000000000002001509c4000000020000000000000005000000000000000000000000000000000000000000000000	\\xb1aa3a610000000f0000000000000006000000010000000000000000000000000057	\\x94b511450000000f000000000000000500000002000000000000000000000002001509c40000000200000000000000000000000400750753000000020000000000000005000000000000000000000000000000000000000000000000	{6,87}	{6,21.75,27.34375}	87 days 00:01:27	6	2500-01-01 19:00:00+00	\\x1002904f0000000f000000000000000300000001000000000000000000000002000a000000020000000000000003000000000000000000000000000000000000000000000000
2026-12-25 16:17:24.719734+00	0	3	6	\\x1002904f0000000f0000000000000005000000010000000000000000000000020014000000020000000000000005000000000000000000000000000000000000000000000000	\\xb1aa3a610000000f000000000000000600000001000000000000000000000000005d	\\x94b511450000000f000000000000000500000001000000000000000000000002001400000002000000000000000000000004006704e2000000020000000000000005000000000000000000000000000000000000000000000000	{6,93}	{6,23.25,27.34375}	93 days 00:01:33	6	2500-01-01 19:00:00+00	\\x1002904f0000000f000000000000000200000002000000000000000000000002000609c4000000020000000000000002000000000000000000000000000000000000000000000000
2026-12-25 16:17:24.719734+00	0	\N	6	\\x1002904f0000000f00000000000000050000000200000000000000000000000200121d4c000000020000000000000005000000000000000000000000000000000000000000000000	\\xb1aa3a610000000f0000000000000006000000010000000000000000000000000063	\\x94b511450000000f00000000000000050000000200000000000000000000000200121d4c000000020000000000000000000000040055249f000000020000000000000005000000000000000000000000000000000000000000000000	{6,99}	{6,24.75,27.34375}	99 days 00:01:39	6	2500-01-01 19:00:00+00	\\x1002904f0000000f00000000000000020000000200000000000000000000000200081d4c000000020000000000000002000000000000000000000000000000000000000000000000
2026-12-25 16:17:24.719734+00	0	1	6	\\x1002904f0000000f00000000000000050000000200000000000000000000000200161388000000020000000000000005000000000000000000000000000000000000000000000000	\\xb1aa3a610000000f0000000000000006000000010000000000000000000000000051	\\x94b511450000000f0000000000000005000000020000000000000000000000020016138800000002000000000000000000000004008004e2000000020000000000000005000000000000000000000000000000000000000000000000	{6,81}	{6,20.25,27.34375}	81 days 00:01:21	6	2500-01-01 19:00:00+00	\\x1002904f0000000f000000000000000300000002000000000000000000000002001009c4000000020000000000000003000000000000000000000000000000000000000000000000
2026-12-25 16:17:24.719734+00	0	0	6	\\x1002904f0000000f000000000000000600000002000000000000000000000002001a09c4000000020000000000000006000000000000000000000000000000000000000000000000	\\xb1aa3a610000000f0000000000000006000000010000000000000000000000000069	\\x94b511450000000f000000000000000600000002000000000000000000000002001a09c400000002000000000000000000000004008e0753000000020000000000000006000000000000000000000000000000000000000000000000	{6,105}	{6,26.25,27.34375}	105 days 00:01:45	6	2500-01-01 19:00:00+00	\\x1002904f0000000f000000000000000300000002000000000000000000000002000d1d4c000000020000000000000003000000000000000000000000000000000000000000000000
\.

COPY dsqos_store.query_11_results (touched, slot, part, key_1, state_2, state_3, state_4, state_5, state_6, state_7, state_8, state_9, state_10, state_11) FROM stdin;
2026-12-25 16:17:24.719956+00	2027-04-28 04:48:00+00	0	1	6	\\x1002904f0000000f00000000000000050000000200000000000000000000000200161388000000020000000000000005000000000000000000000000000000000000000000000000	\\xb1aa3a610000000f0000000000000006000000010000000000000000000000000051	\\x94b511450000000f0000000000000005000000020000000000000000000000020016138800000002000000000000000000000004008004e2000000020000000000000005000000000000000000000000000000000000000000000000	{6,81}	{6,20.25,27.34375}	81 days 00:01:21	6	2500-01-01 19:00:00+00	\\x1002904f0000000f000000000000000300000002000000000000000000000002001009c4000000020000000000000003000000000000000000000000000000000000000000000000
2026-12-25 16:17:24.719956+00	2027-04-28 04:48:00+00	0	2	6	\\x1002904f0000000f000000000000000500000002000000000000000000000002001509c4000000020000000000000005000000000000000000000000000000000000000000000000	\\xb1aa3a610000000f0000000000000006000000010000000000000000000000000057	\\x94b511450000000f000000000000000500000002000000000000000000000002001509c40000000200000000000000000000000400750753000000020000000000000005000000000000000000000000000000000000000000000000	{6,87}	{6,21.75,27.34375}	87 days 00:01:27	6	2500-01-01 19:00:00+00	\\x1002904f0000000f000000000000000300000001000000000000000000000002000a000000020000000000000003000000000000000000000000000000000000000000000000
2026-12-25 16:17:24.719956+00	2027-04-28 04:48:00+00	0	0	6	\\x1002904f0000000f000000000000000600000002000000000000000000000002001a09c4000000020000000000000006000000000000000000000000000000000000000000000000	\\xb1aa3a610000000f0000000000000006000000010000000000000000000000000069	\\x94b511450000000f000000000000000600000002000000000000000000000002001a09c400000002000000000000000000000004008e0753000000020000000000000006000000000000000000000000000000000000000000000000	{6,105}	{6,26.25,27.34375}	105 days 00:01:45	6	2500-01-01 19:00:00+00	\\x1002904f0000000f000000000000000300000002000000000000000000000002000d1d4c000000020000000000000003000000000000000000000000000000000000000000000000
2026-12-25 16:17:24.719956+00	2027-04-28 04:48:00+00	0	3	6	\\x1002904f0000000f0000000000000005000000010000000000000000000000020014000000020000000000000005000000000000000000000000000000000000000000000000	\\xb1aa3a610000000f000000000000000600000001000000000000000000000000005d	\\x94b511450000000f000000000000000500000001000000000000000000000002001400000002000000000000000000000004006704e2000000020000000000000005000000000000000000000000000000000000000000000000	{6,93}	{6,23.25,27.34375}	93 days 00:01:33	6	2500-01-01 19:00:00+00	\\x1002904f0000000f000000000000000200000002000000000000000000000002000609c4000000020000000000000002000000000000000000000000000000000000000000000000
2026-12-25 16:17:24.719956+00	2027-04-28 04:48:00+00	0	\N	6	\\x1002904f0000000f00000000000000050000000200000000000000000000000200121d4c000000020000000000000005000000000000000000000000000000000000000000000000	\\xb1aa3a610000000f0000000000000006000000010000000000000000000000000063	\\x94b511450000000f00000000000000050000000200000000000000000000000200121d4c000000020000000000000000000000040055249f000000020000000000000005000000000000000000000000000000000000000000000000	{6,99}	{6,24.75,27.34375}	99 days 00:01:39	6	2500-01-01 19:00:00+00	\\x1002904f0000000f00000000000000020000000200000000000000000000000200081d4c000000020000000000000002000000000000000000000000000000000000000000000000
\.

COPY dsqos_store.query_12_results (touched, slot, part, key_1, state_2, state_3, state_4, state_5, state_6, state_7, state_8, state_9, state_10, state_11) FROM stdin;
\N	12	2	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
2026-12-25 16:17:24.683697+00	12	0	2	1	\\x1002904f0000000f000000000000000100000002000000000000000000000002000609c4000000020000000000000001000000000000000000000000000000000000000000000000	\\xb1aa3a610000000f000000000000000100000001000000000000000000000000000c	\\x94b511450000000f000000000000000100000002000000000000000000000002000609c40000000200000000000000000000000400270271000000020000000000000001000000000000000000000000000000000000000000000000	{1,12}	{1,3,0}	12 days 00:00:12	1	1900-01-01 18:00:00+00	\\x1002904f0000000f000000000000000100000002000000000000000000000002000609c4000000020000000000000001000000000000000000000000000000000000000000000000
2026-12-25 16:17:24.683697+00	11	0	1	1	\\x1002904f0000000f0000000000000001000000010000000000000000000000020005000000020000000000000001000000000000000000000000000000000000000000000000	\\xb1aa3a610000000f000000000000000100000001000000000000000000000000000b	\\x94b511450000000f0000000000000001000000010000000000000000000000020005000000010000000000000000000000040019000000020000000000000001000000000000000000000000000000000000000000000000	{1,11}	{1,2.75,0}	11 days 00:00:11	1	2500-01-01 19:00:00+00	\N
\N	18	2	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
2026-12-25 16:17:24.695404+00	17	0	2	1	\\x1002904f0000000f00000000000000010000000200000000000000000000000200031d4c000000020000000000000001000000000000000000000000000000000000000000000000	\\xb1aa3a610000000f0000000000000001000000010000000000000000000000000011	\\x94b511450000000f00000000000000010000000200000000000000000000000200031d4c00000002000000000000000000000004000e0271000000020000000000000001000000000000000000000000000000000000000000000000	{1,17}	{1,4.25,0}	17 days 00:00:17	1	2500-01-01 19:00:00+00	\N
2026-12-25 16:17:24.695404+00	16	0	1	1	\\x1002904f0000000f00000000000000010000000200000000000000000000000200021388000000020000000000000001000000000000000000000000000000000000000000000000	\\xb1aa3a610000000f0000000000000001000000010000000000000000000000000010	\\x94b511450000000f0000000000000001000000020000000000000000000000020002138800000002000000000000000000000004000609c4000000020000000000000001000000000000000000000000000000000000000000000000	{1,16}	{1,4,0}	16 days 00:00:16	1	2020-01-01 18:00:00+00	\\x1002904f0000000f00000000000000010000000200000000000000000000000200021388000000020000000000000001000000000000000000000000000000000000000000000000
2026-12-25 16:17:24.695404+00	14	0	\N	1	\\x1002904f0000000f000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000	\\xb1aa3a610000000f000000000000000100000001000000000000000000000000000e	\\x94b511450000000f00000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000	{1,14}	{1,3.5,0}	14 days 00:00:14	1	2500-01-01 18:00:00+00	\\x1002904f0000000f000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000
2026-12-25 16:17:24.695404+00	13	0	3	1	\\x1002904f0000000f00000000000000010000000200000000000000000000000200071388000000020000000000000001000000000000000000000000000000000000000000000000	\\xb1aa3a610000000f000000000000000100000001000000000000000000000000000d	\\x94b511450000000f0000000000000001000000020000000000000000000000020007138800000002000000000000000000000004003809c4000000020000000000000001000000000000000000000000000000000000000000000000	{1,13}	{1,3.25,0}	13 days 00:00:13	1	2020-01-01 19:00:00+00	\N
2026-12-25 16:17:24.695404+00	18	0	3	1	\\x1002904f0000000f0000000000000001000000010000000000000000000000020005000000020000000000000001000000000000000000000000000000000000000000000000	\\xb1aa3a610000000f0000000000000001000000010000000000000000000000000012	\\x94b511450000000f0000000000000001000000010000000000000000000000020005000000010000000000000000000000040019000000020000000000000001000000000000000000000000000000000000000000000000	{1,18}	{1,4.5,0}	18 days 00:00:18	1	1900-01-01 18:00:00+00	\\x1002904f0000000f0000000000000001000000010000000000000000000000020005000000020000000000000001000000000000000000000000000000000000000000000000
2026-12-25 16:17:24.695404+00	15	0	0	1	\\x1002904f0000000f000000000000000100000002000000000000000000000002000109c4000000020000000000000001000000000000000000000000000000000000000000000000	\\xb1aa3a610000000f000000000000000100000001000000000000000000000000000f	\\x94b511450000000f000000000000000100000002000000000000000000000002000109c400000002000000000000000000000004000115f9000000020000000000000001000000000000000000000000000000000000000000000000	{1,15}	{1,3.75,0}	15 days 00:00:15	1	1900-01-01 19:00:00+00	\N
\N	24	2	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
2026-12-25 16:17:24.708485+00	22	0	2	1	\\x1002904f0000000f000000000000000100000002000000000000000000000002000109c4000000020000000000000001000000000000000000000000000000000000000000000000	\\xb1aa3a610000000f0000000000000001000000010000000000000000000000000016	\\x94b511450000000f000000000000000100000002000000000000000000000002000109c400000002000000000000000000000004000115f9000000020000000000000001000000000000000000000000000000000000000000000000	{1,22}	{1,5.5,0}	22 days 00:00:22	1	2020-01-01 18:00:00+00	\\x1002904f0000000f000000000000000100000002000000000000000000000002000109c4000000020000000000000001000000000000000000000000000000000000000000000000
2026-12-25 16:17:24.708485+00	19	0	\N	1	\\x1002904f0000000f000000000000000100000002000000000000000000000002000609c4000000020000000000000001000000000000000000000000000000000000000000000000	\\xb1aa3a610000000f0000000000000001000000010000000000000000000000000013	\\x94b511450000000f000000000000000100000002000000000000000000000002000609c40000000200000000000000000000000400270271000000020000000000000001000000000000000000000000000000000000000000000000	{1,19}	{1,4.75,0}	19 days 00:00:19	1	2020-01-01 19:00:00+00	\N
2026-12-25 16:17:24.708485+00	24	0	\N	1	\\x1002904f0000000f00000000000000010000000200000000000000000000000200031d4c000000020000000000000001000000000000000000000000000000000000000000000000	\\xb1aa3a610000000f0000000000000001000000010000000000000000000000000018	\\x94b511450000000f00000000000000010000000200000000000000000000000200031d4c00000002000000000000000000000004000e0271000000020000000000000001000000000000000000000000000000000000000000000000	{1,24}	{1,6,0}	24 days 00:00:24	1	1900-01-01 18:00:00+00	\\x1002904f0000000f00000000000000010000000200000000000000000000000200031d4c000000020000000000000001000000000000000000000000000000000000000000000000
2026-12-25 16:17:24.708485+00	23	0	3	1	\\x1002904f0000000f00000000000000010000000200000000000000000000000200021388000000020000000000000001000000000000000000000000000000000000000000000000	\\xb1aa3a610000000f0000000000000001000000010000000000000000000000000017	\\x94b511450000000f0000000000000001000000020000000000000000000000020002138800000002000000000000000000000004000609c4000000020000000000000001000000000000000000000000000000000000000000000000	{1,23}	{1,5.75,0}	23 days 00:00:23	1	2500-01-01 19:00:00+00	\N
2026-12-25 16:17:24.708485+00	20	0	0	1	\\x1002904f0000000f00000000000000010000000200000000000000000000000200071388000000020000000000000001000000000000000000000000000000000000000000000000	\\xb1aa3a610000000f0000000000000001000000010000000000000000000000000014	\\x94b511450000000f0000000000000001000000020000000000000000000000020007138800000002000000000000000000000004003809c4000000020000000000000001000000000000000000000000000000000000000000000000	{1,20}	{1,5,0}	20 days 00:00:20	1	2500-01-01 18:00:00+00	\\x1002904f0000000f00000000000000010000000200000000000000000000000200071388000000020000000000000001000000000000000000000000000000000000000000000000
2026-12-25 16:17:24.708485+00	21	0	1	1	\\x1002904f0000000f000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000	\\xb1aa3a610000000f0000000000000001000000010000000000000000000000000015	\\x94b511450000000f00000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000	{1,21}	{1,5.25,0}	21 days 00:00:21	1	1900-01-01 19:00:00+00	\N
\N	30	2	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
2026-12-25 16:17:24.720148+00	25	0	0	1	\\x1002904f0000000f0000000000000001000000010000000000000000000000020005000000020000000000000001000000000000000000000000000000000000000000000000	\\xb1aa3a610000000f0000000000000001000000010000000000000000000000000019	\\x94b511450000000f0000000000000001000000010000000000000000000000020005000000010000000000000000000000040019000000020000000000000001000000000000000000000000000000000000000000000000	{1,25}	{1,6.25,0}	25 days 00:00:25	1	2020-01-01 19:00:00+00	\N
2026-12-25 16:17:24.720148+00	29	0	\N	1	\\x1002904f0000000f000000000000000100000002000000000000000000000002000109c4000000020000000000000001000000000000000000000000000000000000000000000000	\\xb1aa3a610000000f000000000000000100000001000000000000000000000000001d	\\x94b511450000000f000000000000000100000002000000000000000000000002000109c400000002000000000000000000000004000115f9000000020000000000000001000000000000000000000000000000000000000000000000	{1,29}	{1,7.25,0}	29 days 00:00:29	1	2500-01-01 19:00:00+00	\N
2026-12-25 16:17:24.720148+00	30	0	0	1	\\x1002904f0000000f00000000000000010000000200000000000000000000000200021388000000020000000000000001000000000000000000000000000000000000000000000000	\\xb1aa3a610000000f000000000000000100000001000000000000000000000000001e	\\x94b511450000000f0000000000000001000000020000000000000000000000020002138800000002000000000000000000000004000609c4000000020000000000000001000000000000000000000000000000000000000000000000	{1,30}	{1,7.5,0}	30 days 00:00:30	1	1900-01-01 18:00:00+00	\\x1002904f0000000f00000000000000010000000200000000000000000000000200021388000000020000000000000001000000000000000000000000000000000000000000000000
2026-12-25 16:17:24.720148+00	28	0	3	1	\\x1002904f0000000f000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000	\\xb1aa3a610000000f000000000000000100000001000000000000000000000000001c	\\x94b511450000000f00000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000	{1,28}	{1,7,0}	28 days 00:00:28	1	2020-01-01 18:00:00+00	\\x1002904f0000000f000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000
2026-12-25 16:17:24.720148+00	26	0	1	1	\\x1002904f0000000f000000000000000100000002000000000000000000000002000609c4000000020000000000000001000000000000000000000000000000000000000000000000	\\xb1aa3a610000000f000000000000000100000001000000000000000000000000001a	\\x94b511450000000f000000000000000100000002000000000000000000000002000609c40000000200000000000000000000000400270271000000020000000000000001000000000000000000000000000000000000000000000000	{1,26}	{1,6.5,0}	26 days 00:00:26	1	2500-01-01 18:00:00+00	\\x1002904f0000000f000000000000000100000002000000000000000000000002000609c4000000020000000000000001000000000000000000000000000000000000000000000000
2026-12-25 16:17:24.720148+00	27	0	2	1	\\x1002904f0000000f00000000000000010000000200000000000000000000000200071388000000020000000000000001000000000000000000000000000000000000000000000000	\\xb1aa3a610000000f000000000000000100000001000000000000000000000000001b	\\x94b511450000000f0000000000000001000000020000000000000000000000020007138800000002000000000000000000000004003809c4000000020000000000000001000000000000000000000000000000000000000000000000	{1,27}	{1,6.75,0}	27 days 00:00:27	1	1900-01-01 19:00:00+00	\N
\.

COPY dsqos_store.query_13_results (touched, part, state_1, state_2, state_3, state_4) FROM stdin;
2026-12-25 16:17:24.720284+00	0	30	\\x1002904f0000000f000000000000001a00000002000000000000000000000002006c1d4c00000002000000000000001a000000000000000000000000000000000000000000000000	1	t
\.

COPY dsqos_store.query_14_results (touched, slot, part, state_1, state_2, state_3, state_4) FROM stdin;
2026-12-25 16:17:24.721153+00	2027-04-28 04:48:00+00	0	30	\\x1002904f0000000f000000000000001a00000002000000000000000000000002006c1d4c00000002000000000000001a000000000000000000000000000000000000000000000000	1	t
\.

COPY dsqos_store.query_15_results (touched, slot, part, state_1, state_2, state_3, state_4) FROM stdin;
\N	12	2	\N	\N	\N	\N
2026-12-25 16:17:24.684003+00	12	0	1	\\x1002904f0000000f000000000000000100000002000000000000000000000002000609c4000000020000000000000001000000000000000000000000000000000000000000000000	12	f
2026-12-25 16:17:24.684003+00	11	0	1	\\x1002904f0000000f0000000000000001000000010000000000000000000000020005000000020000000000000001000000000000000000000000000000000000000000000000	11	f
\N	18	2	\N	\N	\N	\N
2026-12-25 16:17:24.695734+00	17	0	1	\\x1002904f0000000f00000000000000010000000200000000000000000000000200031d4c000000020000000000000001000000000000000000000000000000000000000000000000	17	f
2026-12-25 16:17:24.695734+00	16	0	1	\\x1002904f0000000f00000000000000010000000200000000000000000000000200021388000000020000000000000001000000000000000000000000000000000000000000000000	16	f
2026-12-25 16:17:24.695734+00	15	0	1	\\x1002904f0000000f000000000000000100000002000000000000000000000002000109c4000000020000000000000001000000000000000000000000000000000000000000000000	15	f
2026-12-25 16:17:24.695734+00	18	0	1	\\x1002904f0000000f0000000000000001000000010000000000000000000000020005000000020000000000000001000000000000000000000000000000000000000000000000	18	t
2026-12-25 16:17:24.695734+00	14	0	1	\\x1002904f0000000f000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000	14	\N
2026-12-25 16:17:24.695734+00	13	0	1	\\x1002904f0000000f00000000000000010000000200000000000000000000000200071388000000020000000000000001000000000000000000000000000000000000000000000000	13	t
\N	24	2	\N	\N	\N	\N
2026-12-25 16:17:24.709622+00	22	0	1	\\x1002904f0000000f000000000000000100000002000000000000000000000002000109c4000000020000000000000001000000000000000000000000000000000000000000000000	22	f
2026-12-25 16:17:24.709622+00	20	0	1	\\x1002904f0000000f00000000000000010000000200000000000000000000000200071388000000020000000000000001000000000000000000000000000000000000000000000000	20	f
2026-12-25 16:17:24.709622+00	24	0	1	\\x1002904f0000000f00000000000000010000000200000000000000000000000200031d4c000000020000000000000001000000000000000000000000000000000000000000000000	24	\N
2026-12-25 16:17:24.709622+00	21	0	1	\\x1002904f0000000f000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000	21	f
2026-12-25 16:17:24.709622+00	23	0	1	\\x1002904f0000000f00000000000000010000000200000000000000000000000200021388000000020000000000000001000000000000000000000000000000000000000000000000	23	t
2026-12-25 16:17:24.709622+00	19	0	1	\\x1002904f0000000f000000000000000100000002000000000000000000000002000609c4000000020000000000000001000000000000000000000000000000000000000000000000	19	\N
\N	30	2	\N	\N	\N	\N
2026-12-25 16:17:24.721263+00	29	0	1	\\x1002904f0000000f000000000000000100000002000000000000000000000002000109c4000000020000000000000001000000000000000000000000000000000000000000000000	29	\N
2026-12-25 16:17:24.721263+00	28	0	1	\\x1002904f0000000f000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000	28	t
2026-12-25 16:17:24.721263+00	27	0	1	\\x1002904f0000000f00000000000000010000000200000000000000000000000200071388000000020000000000000001000000000000000000000000000000000000000000000000	27	f
2026-12-25 16:17:24.721263+00	25	0	1	\\x1002904f0000000f0000000000000001000000010000000000000000000000020005000000020000000000000001000000000000000000000000000000000000000000000000	25	f
2026-12-25 16:17:24.721263+00	26	0	1	\\x1002904f0000000f000000000000000100000002000000000000000000000002000609c4000000020000000000000001000000000000000000000000000000000000000000000000	26	f
2026-12-25 16:17:24.721263+00	30	0	1	\\x1002904f0000000f00000000000000010000000200000000000000000000000200021388000000020000000000000001000000000000000000000000000000000000000000000000	30	f
\.

COPY dsqos_store.query_16_results (touched, part, key_1, mark_2, argument_3, mark_4, argument_5, mark_6, argument_7, argument_8, state_9) FROM stdin;
\N	1	1	t	{"a": 1}	\N	\N	\N	\N	\N	\N
\N	1	1	\N	\N	t	1.25	\N	\N	\N	\N
\N	1	1	\N	\N	\N	\N	t	1.25	{"a": 1}	\N
\N	1	0	t	{"a": 2}	\N	\N	\N	\N	\N	\N
\N	1	0	\N	\N	t	6.25	\N	\N	\N	\N
\N	1	0	\N	\N	\N	\N	t	6.25	{"a": 2}	\N
\N	1	2	t	{"a": 2}	\N	\N	\N	\N	\N	\N
\N	1	2	\N	\N	t	2.50	\N	\N	\N	\N
\N	1	2	\N	\N	\N	\N	t	2.50	{"a": 2}	\N
\N	1	\N	t	{"a": 1}	\N	\N	\N	\N	\N	\N
\N	1	\N	\N	\N	t	5.00	\N	\N	\N	\N
\N	1	\N	\N	\N	\N	\N	t	5.00	{"a": 1}	\N
\N	1	3	t	{"a": 0}	\N	\N	\N	\N	\N	\N
\N	1	3	\N	\N	t	3.75	\N	\N	\N	\N
\N	1	3	\N	\N	\N	\N	t	3.75	{"a": 0}	\N
\N	1	1	t	{"a": 0}	\N	\N	\N	\N	\N	\N
\N	1	1	\N	\N	t	7.50	\N	\N	\N	\N
\N	1	1	\N	\N	\N	\N	t	7.50	{"a": 0}	\N
2026-12-25 16:17:24.721366+00	0	1	\N	\N	\N	\N	\N	\N	\N	\\x1002904f0000000f00000000000000050000000200000000000000000000000200161388000000020000000000000005000000000000000000000000000000000000000000000000
\N	1	2	t	{"a": 1}	\N	\N	\N	\N	\N	\N
\N	1	2	\N	\N	t	\N	\N	\N	\N	\N
\N	1	2	\N	\N	\N	\N	t	\N	{"a": 1}	\N
\N	1	1	t	{"a": 2}	\N	\N	\N	\N	\N	\N
\N	1	1	\N	\N	t	5.00	\N	\N	\N	\N
\N	1	1	\N	\N	\N	\N	t	5.00	{"a": 2}	\N
\N	1	0	t	{"a": 1}	\N	\N	\N	\N	\N	\N
\N	1	0	\N	\N	t	3.75	\N	\N	\N	\N
\N	1	0	\N	\N	\N	\N	t	3.75	{"a": 1}	\N
\N	1	3	t	{"a": 2}	\N	\N	\N	\N	\N	\N
\N	1	3	\N	\N	t	1.25	\N	\N	\N	\N
\N	1	3	\N	\N	\N	\N	t	1.25	{"a": 2}	\N
\N	1	2	t	{"a": 0}	\N	\N	\N	\N	\N	\N
\N	1	2	\N	\N	t	6.25	\N	\N	\N	\N
\N	1	2	\N	\N	\N	\N	t	6.25	{"a": 0}	\N
\N	1	\N	t	{"a": 0}	\N	\N	\N	\N	\N	\N
\N	1	\N	\N	\N	t	2.50	\N	\N	\N	\N
\N	1	\N	\N	\N	\N	\N	t	2.50	{"a": 0}	\N
2026-12-25 16:17:24.721366+00	0	0	\N	\N	\N	\N	\N	\N	\N	\\x1002904f0000000f000000000000000600000002000000000000000000000002001a09c4000000020000000000000006000000000000000000000000000000000000000000000000
2026-12-25 16:17:24.721366+00	0	3	\N	\N	\N	\N	\N	\N	\N	\\x1002904f0000000f0000000000000005000000010000000000000000000000020014000000020000000000000005000000000000000000000000000000000000000000000000
2026-12-25 16:17:24.721366+00	0	\N	\N	\N	\N	\N	\N	\N	\N	\\x1002904f0000000f00000000000000050000000200000000000000000000000200121d4c000000020000000000000005000000000000000000000000000000000000000000000000
2026-12-25 16:17:24.721366+00	0	2	\N	\N	\N	\N	\N	\N	\N	\\x1002904f0000000f000000000000000500000002000000000000000000000002001509c4000000020000000000000005000000000000000000000000000000000000000000000000
\N	1	0	t	{"a": 0}	\N	\N	\N	\N	\N	\N
\N	1	0	\N	\N	t	1.25	\N	\N	\N	\N
\N	1	0	\N	\N	\N	\N	t	1.25	{"a": 0}	\N
\N	1	3	\N	\N	t	5.00	\N	\N	\N	\N
\N	1	3	\N	\N	\N	\N	t	5.00	{"a": 0}	\N
\N	1	1	\N	\N	t	2.50	\N	\N	\N	\N
\N	1	1	\N	\N	\N	\N	t	2.50	{"a": 1}	\N
\N	1	\N	t	{"a": 2}	\N	\N	\N	\N	\N	\N
\N	1	\N	\N	\N	t	\N	\N	\N	\N	\N
\N	1	\N	\N	\N	\N	\N	t	\N	{"a": 2}	\N
\N	1	3	t	{"a": 1}	\N	\N	\N	\N	\N	\N
\N	1	3	\N	\N	t	7.50	\N	\N	\N	\N
\N	1	3	\N	\N	\N	\N	t	7.50	{"a": 1}	\N
\N	1	2	\N	\N	t	3.75	\N	\N	\N	\N
\N	1	2	\N	\N	\N	\N	t	3.75	{"a": 2}	\N
\N	1	2	\N	\N	t	1.25	\N	\N	\N	\N
\N	1	2	\N	\N	\N	\N	t	1.25	{"a": 1}	\N
\N	1	1	\N	\N	t	\N	\N	\N	\N	\N
\N	1	1	\N	\N	\N	\N	t	\N	{"a": 0}	\N
\N	1	\N	\N	\N	t	3.75	\N	\N	\N	\N
\N	1	\N	\N	\N	\N	\N	t	3.75	{"a": 0}	\N
\N	1	3	\N	\N	t	2.50	\N	\N	\N	\N
\N	1	3	\N	\N	\N	\N	t	2.50	{"a": 2}	\N
\N	1	0	\N	\N	t	7.50	\N	\N	\N	\N
\N	1	0	\N	\N	\N	\N	t	7.50	{"a": 2}	\N
\N	1	\N	\N	\N	t	6.25	\N	\N	\N	\N
\N	1	\N	\N	\N	\N	\N	t	6.25	{"a": 1}	\N
\N	1	3	\N	\N	t	\N	\N	\N	\N	\N
\N	1	3	\N	\N	\N	\N	t	\N	{"a": 1}	\N
\N	1	0	\N	\N	t	5.00	\N	\N	\N	\N
\N	1	0	\N	\N	\N	\N	t	5.00	{"a": 1}	\N
\N	1	1	\N	\N	t	6.25	\N	\N	\N	\N
\N	1	1	\N	\N	\N	\N	t	6.25	{"a": 2}	\N
\N	1	0	\N	\N	t	2.50	\N	\N	\N	\N
\N	1	0	\N	\N	\N	\N	t	2.50	{"a": 0}	\N
\N	1	\N	\N	\N	t	1.25	\N	\N	\N	\N
\N	1	\N	\N	\N	\N	\N	t	1.25	{"a": 2}	\N
\N	1	2	\N	\N	t	7.50	\N	\N	\N	\N
\N	1	2	\N	\N	\N	\N	t	7.50	{"a": 0}	\N
\.

COPY dsqos_store.query_17_results (touched, slot, part, key_1, mark_2, argument_3, mark_4, argument_5, mark_6, argument_7, argument_8, state_9) FROM stdin;
\N	2027-04-28 04:48:00+00	1	1	t	{"a": 1}	\N	\N	\N	\N	\N	\N
\N	2027-04-28 04:48:00+00	1	1	\N	\N	t	1.25	\N	\N	\N	\N
\N	2027-04-28 04:48:00+00	1	1	\N	\N	\N	\N	t	1.25	{"a": 1}	\N
\N	2027-04-28 04:48:00+00	1	3	t	{"a": 0}	\N	\N	\N	\N	\N	\N
\N	2027-04-28 04:48:00+00	1	3	\N	\N	t	3.75	\N	\N	\N	\N
\N	2027-04-28 04:48:00+00	1	3	\N	\N	\N	\N	t	3.75	{"a": 0}	\N
\N	2027-04-28 04:48:00+00	1	2	t	{"a": 2}	\N	\N	\N	\N	\N	\N
\N	2027-04-28 04:48:00+00	1	2	\N	\N	t	2.50	\N	\N	\N	\N
\N	2027-04-28 04:48:00+00	1	2	\N	\N	\N	\N	t	2.50	{"a": 2}	\N
\N	2027-04-28 04:48:00+00	1	0	t	{"a": 2}	\N	\N	\N	\N	\N	\N
\N	2027-04-28 04:48:00+00	1	0	\N	\N	t	6.25	\N	\N	\N	\N
\N	2027-04-28 04:48:00+00	1	0	\N	\N	\N	\N	t	6.25	{"a": 2}	\N
\N	2027-04-28 04:48:00+00	1	\N	t	{"a": 1}	\N	\N	\N	\N	\N	\N
\N	2027-04-28 04:48:00+00	1	\N	\N	\N	t	5.00	\N	\N	\N	\N
\N	2027-04-28 04:48:00+00	1	\N	\N	\N	\N	\N	t	5.00	{"a": 1}	\N
\N	2027-04-28 04:48:00+00	1	1	t	{"a": 0}	\N	\N	\N	\N	\N	\N
\N	2027-04-28 04:48:00+00	1	1	\N	\N	t	7.50	\N	\N	\N	\N
\N	2027-04-28 04:48:00+00	1	1	\N	\N	\N	\N	t	7.50	{"a": 0}	\N
2026-12-25 16:17:24.721684+00	2027-04-28 04:48:00+00	0	2	\N	\N	\N	\N	\N	\N	\N	\\x1002904f0000000f000000000000000500000002000000000000000000000002001509c4000000020000000000000005000000000000000000000000000000000000000000000000
\N	2027-04-28 04:48:00+00	1	2	t	{"a": 0}	\N	\N	\N	\N	\N	\N
\N	2027-04-28 04:48:00+00	1	2	\N	\N	t	6.25	\N	\N	\N	\N
\N	2027-04-28 04:48:00+00	1	2	\N	\N	\N	\N	t	6.25	{"a": 0}	\N
\N	2027-04-28 04:48:00+00	1	1	t	{"a": 2}	\N	\N	\N	\N	\N	\N
\N	2027-04-28 04:48:00+00	1	1	\N	\N	t	5.00	\N	\N	\N	\N
\N	2027-04-28 04:48:00+00	1	1	\N	\N	\N	\N	t	5.00	{"a": 2}	\N
\N	2027-04-28 04:48:00+00	1	3	t	{"a": 2}	\N	\N	\N	\N	\N	\N
\N	2027-04-28 04:48:00+00	1	3	\N	\N	t	1.25	\N	\N	\N	\N
\N	2027-04-28 04:48:00+00	1	3	\N	\N	\N	\N	t	1.25	{"a": 2}	\N
\N	2027-04-28 04:48:00+00	1	2	t	{"a": 1}	\N	\N	\N	\N	\N	\N
\N	2027-04-28 04:48:00+00	1	2	\N	\N	t	\N	\N	\N	\N	\N
\N	2027-04-28 04:48:00+00	1	2	\N	\N	\N	\N	t	\N	{"a": 1}	\N
\N	2027-04-28 04:48:00+00	1	0	t	{"a": 1}	\N	\N	\N	\N	\N	\N
\N	2027-04-28 04:48:00+00	1	0	\N	\N	t	3.75	\N	\N	\N	\N
2026-12-25 16:17:24.721684+00	2027-04-28 04:48:00+00	0	1	\N	\N	\N	\N	\N	\N	\N	\\x1002904f0000000f00000000000000050000000200000000000000000000000200161388000000020000000000000005000000000000000000000000000000000000000000000000
2026-12-25 16:17:24.721684+00	2027-04-28 04:48:00+00	0	3	\N	\N	\N	\N	\N	\N	\N	\\x1002904f0000000f0000000000000005000000010000000000000000000000020014000000020000000000000005000000000000000000000000000000000000000000000000
2026-12-25 16:17:24.721684+00	2027-04-28 04:48:00+00	0	\N	\N	\N	\N	\N	\N	\N	\N	\\x1002904f0000000f00000000000000050000000200000000000000000000000200121d4c000000020000000000000005000000000000000000000000000000000000000000000000
2026-12-25 16:17:24.721684+00	2027-04-28 04:48:00+00	0	0	\N	\N	\N	\N	\N	\N	\N	\\x1002904f0000000f000000000000000600000002000000000000000000000002001a09c4000000020000000000000006000000000000000000000000000000000000000000000000
\N	2027-04-28 04:48:00+00	1	0	\N	\N	\N	\N	t	3.75	{"a": 1}	\N
\N	2027-04-28 04:48:00+00	1	\N	t	{"a": 0}	\N	\N	\N	\N	\N	\N
\N	2027-04-28 04:48:00+00	1	\N	\N	\N	t	2.50	\N	\N	\N	\N
\N	2027-04-28 04:48:00+00	1	\N	\N	\N	\N	\N	t	2.50	{"a": 0}	\N
\N	2027-04-28 04:48:00+00	1	0	t	{"a": 0}	\N	\N	\N	\N	\N	\N
\N	2027-04-28 04:48:00+00	1	0	\N	\N	t	1.25	\N	\N	\N	\N
\N	2027-04-28 04:48:00+00	1	0	\N	\N	\N	\N	t	1.25	{"a": 0}	\N
\N	2027-04-28 04:48:00+00	1	3	t	{"a": 1}	\N	\N	\N	\N	\N	\N
\N	2027-04-28 04:48:00+00	1	3	\N	\N	t	7.50	\N	\N	\N	\N
\N	2027-04-28 04:48:00+00	1	3	\N	\N	\N	\N	t	7.50	{"a": 1}	\N
\N	2027-04-28 04:48:00+00	1	3	\N	\N	t	5.00	\N	\N	\N	\N
\N	2027-04-28 04:48:00+00	1	3	\N	\N	\N	\N	t	5.00	{"a": 0}	\N
\N	2027-04-28 04:48:00+00	1	2	\N	\N	t	3.75	\N	\N	\N	\N
\N	2027-04-28 04:48:00+00	1	2	\N	\N	\N	\N	t	3.75	{"a": 2}	\N
\N	2027-04-28 04:48:00+00	1	\N	t	{"a": 2}	\N	\N	\N	\N	\N	\N
\N	2027-04-28 04:48:00+00	1	\N	\N	\N	t	\N	\N	\N	\N	\N
\N	2027-04-28 04:48:00+00	1	\N	\N	\N	\N	\N	t	\N	{"a": 2}	\N
\N	2027-04-28 04:48:00+00	1	1	\N	\N	t	2.50	\N	\N	\N	\N
\N	2027-04-28 04:48:00+00	1	1	\N	\N	\N	\N	t	2.50	{"a": 1}	\N
\N	2027-04-28 04:48:00+00	1	\N	\N	\N	t	3.75	\N	\N	\N	\N
\N	2027-04-28 04:48:00+00	1	\N	\N	\N	\N	\N	t	3.75	{"a": 0}	\N
\N	2027-04-28 04:48:00+00	1	3	\N	\N	t	2.50	\N	\N	\N	\N
\N	2027-04-28 04:48:00+00	1	3	\N	\N	\N	\N	t	2.50	{"a": 2}	\N
\N	2027-04-28 04:48:00+00	1	1	\N	\N	t	\N	\N	\N	\N	\N
\N	2027-04-28 04:48:00+00	1	1	\N	\N	\N	\N	t	\N	{"a": 0}	\N
\N	2027-04-28 04:48:00+00	1	0	\N	\N	t	7.50	\N	\N	\N	\N
\N	2027-04-28 04:48:00+00	1	0	\N	\N	\N	\N	t	7.50	{"a": 2}	\N
\N	2027-04-28 04:48:00+00	1	\N	\N	\N	t	6.25	\N	\N	\N	\N
\N	2027-04-28 04:48:00+00	1	\N	\N	\N	\N	\N	t	6.25	{"a": 1}	\N
\N	2027-04-28 04:48:00+00	1	2	\N	\N	t	1.25	\N	\N	\N	\N
\N	2027-04-28 04:48:00+00	1	2	\N	\N	\N	\N	t	1.25	{"a": 1}	\N
\N	2027-04-28 04:48:00+00	1	3	\N	\N	t	\N	\N	\N	\N	\N
\N	2027-04-28 04:48:00+00	1	3	\N	\N	\N	\N	t	\N	{"a": 1}	\N
\N	2027-04-28 04:48:00+00	1	0	\N	\N	t	2.50	\N	\N	\N	\N
\N	2027-04-28 04:48:00+00	1	0	\N	\N	\N	\N	t	2.50	{"a": 0}	\N
\N	2027-04-28 04:48:00+00	1	2	\N	\N	t	7.50	\N	\N	\N	\N
\N	2027-04-28 04:48:00+00	1	2	\N	\N	\N	\N	t	7.50	{"a": 0}	\N
\N	2027-04-28 04:48:00+00	1	1	\N	\N	t	6.25	\N	\N	\N	\N
\N	2027-04-28 04:48:00+00	1	1	\N	\N	\N	\N	t	6.25	{"a": 2}	\N
\N	2027-04-28 04:48:00+00	1	\N	\N	\N	t	1.25	\N	\N	\N	\N
\N	2027-04-28 04:48:00+00	1	\N	\N	\N	\N	\N	t	1.25	{"a": 2}	\N
\N	2027-04-28 04:48:00+00	1	0	\N	\N	t	5.00	\N	\N	\N	\N
\N	2027-04-28 04:48:00+00	1	0	\N	\N	\N	\N	t	5.00	{"a": 1}	\N
\.

COPY dsqos_store.query_18_results (touched, slot, part, key_1, mark_2, argument_3, mark_4, argument_5, mark_6, argument_7, argument_8, state_9) FROM stdin;
\N	12	2	\N	\N	\N	\N	\N	\N	\N	\N	\N
\N	12	1	2	t	{"a": 0}	\N	\N	\N	\N	\N	\N
\N	12	1	2	\N	\N	t	6.25	\N	\N	\N	\N
\N	12	1	2	\N	\N	\N	\N	t	6.25	{"a": 0}	\N
\N	11	1	1	t	{"a": 2}	\N	\N	\N	\N	\N	\N
\N	11	1	1	\N	\N	t	5.00	\N	\N	\N	\N
\N	11	1	1	\N	\N	\N	\N	t	5.00	{"a": 2}	\N
2026-12-25 16:17:24.685337+00	11	0	1	\N	\N	\N	\N	\N	\N	\N	\\x1002904f0000000f0000000000000001000000010000000000000000000000020005000000020000000000000001000000000000000000000000000000000000000000000000
2026-12-25 16:17:24.685337+00	12	0	2	\N	\N	\N	\N	\N	\N	\N	\\x1002904f0000000f000000000000000100000002000000000000000000000002000609c4000000020000000000000001000000000000000000000000000000000000000000000000
\N	18	2	\N	\N	\N	\N	\N	\N	\N	\N	\N
\N	18	1	3	t	{"a": 0}	\N	\N	\N	\N	\N	\N
\N	18	1	3	\N	\N	t	5.00	\N	\N	\N	\N
\N	18	1	3	\N	\N	\N	\N	t	5.00	{"a": 0}	\N
\N	14	1	\N	t	{"a": 2}	\N	\N	\N	\N	\N	\N
\N	14	1	\N	\N	\N	t	\N	\N	\N	\N	\N
\N	14	1	\N	\N	\N	\N	\N	t	\N	{"a": 2}	\N
\N	17	1	2	t	{"a": 2}	\N	\N	\N	\N	\N	\N
\N	17	1	2	\N	\N	t	3.75	\N	\N	\N	\N
\N	17	1	2	\N	\N	\N	\N	t	3.75	{"a": 2}	\N
\N	15	1	0	t	{"a": 0}	\N	\N	\N	\N	\N	\N
\N	15	1	0	\N	\N	t	1.25	\N	\N	\N	\N
\N	15	1	0	\N	\N	\N	\N	t	1.25	{"a": 0}	\N
\N	13	1	3	t	{"a": 1}	\N	\N	\N	\N	\N	\N
\N	13	1	3	\N	\N	t	7.50	\N	\N	\N	\N
\N	13	1	3	\N	\N	\N	\N	t	7.50	{"a": 1}	\N
\N	16	1	1	t	{"a": 1}	\N	\N	\N	\N	\N	\N
\N	16	1	1	\N	\N	t	2.50	\N	\N	\N	\N
\N	16	1	1	\N	\N	\N	\N	t	2.50	{"a": 1}	\N
2026-12-25 16:17:24.696544+00	14	0	\N	\N	\N	\N	\N	\N	\N	\N	\\x1002904f0000000f000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000
2026-12-25 16:17:24.696544+00	13	0	3	\N	\N	\N	\N	\N	\N	\N	\\x1002904f0000000f00000000000000010000000200000000000000000000000200071388000000020000000000000001000000000000000000000000000000000000000000000000
2026-12-25 16:17:24.696544+00	17	0	2	\N	\N	\N	\N	\N	\N	\N	\\x1002904f0000000f00000000000000010000000200000000000000000000000200031d4c000000020000000000000001000000000000000000000000000000000000000000000000
2026-12-25 16:17:24.696544+00	15	0	0	\N	\N	\N	\N	\N	\N	\N	\\x1002904f0000000f000000000000000100000002000000000000000000000002000109c4000000020000000000000001000000000000000000000000000000000000000000000000
2026-12-25 16:17:24.696544+00	18	0	3	\N	\N	\N	\N	\N	\N	\N	\\x1002904f0000000f0000000000000001000000010000000000000000000000020005000000020000000000000001000000000000000000000000000000000000000000000000
2026-12-25 16:17:24.696544+00	16	0	1	\N	\N	\N	\N	\N	\N	\N	\\x1002904f0000000f00000000000000010000000200000000000000000000000200021388000000020000000000000001000000000000000000000000000000000000000000000000
\N	24	2	\N	\N	\N	\N	\N	\N	\N	\N	\N
\N	21	1	1	t	{"a": 0}	\N	\N	\N	\N	\N	\N
\N	21	1	1	\N	\N	t	\N	\N	\N	\N	\N
\N	21	1	1	\N	\N	\N	\N	t	\N	{"a": 0}	\N
\N	22	1	2	t	{"a": 1}	\N	\N	\N	\N	\N	\N
\N	22	1	2	\N	\N	t	1.25	\N	\N	\N	\N
\N	22	1	2	\N	\N	\N	\N	t	1.25	{"a": 1}	\N
\N	20	1	0	t	{"a": 2}	\N	\N	\N	\N	\N	\N
\N	20	1	0	\N	\N	t	7.50	\N	\N	\N	\N
\N	20	1	0	\N	\N	\N	\N	t	7.50	{"a": 2}	\N
\N	23	1	3	t	{"a": 2}	\N	\N	\N	\N	\N	\N
\N	23	1	3	\N	\N	t	2.50	\N	\N	\N	\N
\N	23	1	3	\N	\N	\N	\N	t	2.50	{"a": 2}	\N
\N	19	1	\N	t	{"a": 1}	\N	\N	\N	\N	\N	\N
\N	19	1	\N	\N	\N	t	6.25	\N	\N	\N	\N
\N	19	1	\N	\N	\N	\N	\N	t	6.25	{"a": 1}	\N
\N	24	1	\N	t	{"a": 0}	\N	\N	\N	\N	\N	\N
\N	24	1	\N	\N	\N	t	3.75	\N	\N	\N	\N
\N	24	1	\N	\N	\N	\N	\N	t	3.75	{"a": 0}	\N
2026-12-25 16:17:24.710173+00	19	0	\N	\N	\N	\N	\N	\N	\N	\N	\\x1002904f0000000f000000000000000100000002000000000000000000000002000609c4000000020000000000000001000000000000000000000000000000000000000000000000
2026-12-25 16:17:24.710173+00	24	0	\N	\N	\N	\N	\N	\N	\N	\N	\\x1002904f0000000f00000000000000010000000200000000000000000000000200031d4c000000020000000000000001000000000000000000000000000000000000000000000000
2026-12-25 16:17:24.710173+00	22	0	2	\N	\N	\N	\N	\N	\N	\N	\\x1002904f0000000f000000000000000100000002000000000000000000000002000109c4000000020000000000000001000000000000000000000000000000000000000000000000
2026-12-25 16:17:24.710173+00	23	0	3	\N	\N	\N	\N	\N	\N	\N	\\x1002904f0000000f00000000000000010000000200000000000000000000000200021388000000020000000000000001000000000000000000000000000000000000000000000000
2026-12-25 16:17:24.710173+00	21	0	1	\N	\N	\N	\N	\N	\N	\N	\\x1002904f0000000f000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000
2026-12-25 16:17:24.710173+00	20	0	0	\N	\N	\N	\N	\N	\N	\N	\\x1002904f0000000f00000000000000010000000200000000000000000000000200071388000000020000000000000001000000000000000000000000000000000000000000000000
\N	30	2	\N	\N	\N	\N	\N	\N	\N	\N	\N
\N	25	1	0	t	{"a": 1}	\N	\N	\N	\N	\N	\N
\N	25	1	0	\N	\N	t	5.00	\N	\N	\N	\N
\N	25	1	0	\N	\N	\N	\N	t	5.00	{"a": 1}	\N
\N	27	1	2	t	{"a": 0}	\N	\N	\N	\N	\N	\N
\N	27	1	2	\N	\N	t	7.50	\N	\N	\N	\N
\N	27	1	2	\N	\N	\N	\N	t	7.50	{"a": 0}	\N
\N	28	1	3	t	{"a": 1}	\N	\N	\N	\N	\N	\N
\N	28	1	3	\N	\N	t	\N	\N	\N	\N	\N
\N	28	1	3	\N	\N	\N	\N	t	\N	{"a": 1}	\N
\N	29	1	\N	t	{"a": 2}	\N	\N	\N	\N	\N	\N
\N	29	1	\N	\N	\N	t	1.25	\N	\N	\N	\N
\N	29	1	\N	\N	\N	\N	\N	t	1.25	{"a": 2}	\N
\N	30	1	0	t	{"a": 0}	\N	\N	\N	\N	\N	\N
\N	30	1	0	\N	\N	t	2.50	\N	\N	\N	\N
\N	30	1	0	\N	\N	\N	\N	t	2.50	{"a": 0}	\N
\N	26	1	1	t	{"a": 2}	\N	\N	\N	\N	\N	\N
\N	26	1	1	\N	\N	t	6.25	\N	\N	\N	\N
\N	26	1	1	\N	\N	\N	\N	t	6.25	{"a": 2}	\N
2026-12-25 16:17:24.721966+00	27	0	2	\N	\N	\N	\N	\N	\N	\N	\\x1002904f0000000f00000000000000010000000200000000000000000000000200071388000000020000000000000001000000000000000000000000000000000000000000000000
2026-12-25 16:17:24.721966+00	28	0	3	\N	\N	\N	\N	\N	\N	\N	\\x1002904f0000000f000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000
2026-12-25 16:17:24.721966+00	29	0	\N	\N	\N	\N	\N	\N	\N	\N	\\x1002904f0000000f000000000000000100000002000000000000000000000002000109c4000000020000000000000001000000000000000000000000000000000000000000000000
2026-12-25 16:17:24.721966+00	30	0	0	\N	\N	\N	\N	\N	\N	\N	\\x1002904f0000000f00000000000000010000000200000000000000000000000200021388000000020000000000000001000000000000000000000000000000000000000000000000
2026-12-25 16:17:24.721966+00	26	0	1	\N	\N	\N	\N	\N	\N	\N	\\x1002904f0000000f000000000000000100000002000000000000000000000002000609c4000000020000000000000001000000000000000000000000000000000000000000000000
2026-12-25 16:17:24.721966+00	25	0	0	\N	\N	\N	\N	\N	\N	\N	\\x1002904f0000000f0000000000000001000000010000000000000000000000020005000000020000000000000001000000000000000000000000000000000000000000000000
\.

COPY dsqos_store.query_19_results (touched, part, key_1, key_2, state_3) FROM stdin;
2026-12-25 16:17:24.685579+00	0	c4ca4238a0b923820dcc509a6f75849bc81e728d9d4c2f636f067f89cc14862ceccbc87e4b5ce2fe28308fd9f2a7baf3a87ff679a2f3e71d9181a67b7542122ce4da3b7fbbce2345d7772b0674a318d51679091c5a880faf6fb5e6087eb1b2dc8f14e45fceea167a5a36dedd4bea2543c9f0f895fb98ab9159f51fd0297e236d45c48cce2e2d7fbdea1afc51c7c6ad26d3d9446802a44259755d38e6d163e8206512bd43d9caa6e02c990b0a82652dcac20ad4d76fe97759aa27a0c99bff6710c51ce410c124a10e0db5e4b97fc2af39aab3238922bcc25a6f606eb525ffdc569bf31c7ff062936a96d3c8bd1f8f2ff3c74d97b01eae257e44aa9d5bade97baf70efdf2ec9b086079795c442636b55fb6f4922f45568161a8cdf4ad2299f6d231f0e3dad99908345f7439f8ffabdffc498f13708210194c475687be6106a3b843c59dc048e8850243be8079a5c74d079b6d767d2f8ed5d21a44b0e5886680cb937693cfc748049e45d87b8c7d8b9aacd1ff1de774005f8da13f42943881c655f8e296a067a37563370ded05f5a3bf3ec4e732ced3463d06de0ca9a15b615367702e74f10e0327ad868d138f2b4fdd6f033e75ff09dd601bbe69f3510391521896ea9ab1baa0efb9e19094440c317e21b34173cb38f07f89ddbebc2ac9128303fc16a5320fa475530d9583c34fd356ef56364d3f0f495b6ab9dcf8d3b5c6e0b01182be0c5cdcd5072bb1864cdee4d3d6ee369853df766fa44e1ed0ff613f563bd1c383cd30b7c298ab50293adfecb7b1819ca14e7ea6328a42e0eb13d585e4c22a5bfc9e07964f8dddeb95fc584cd965da5771bce93e200c36f7cd9dfd0e5deaad67d8ab4f4c10bf22aa353e27879133cd645920e395fedad7bbbed0eca3fe2e03416a75f4cea9109507cacd8e2f2aefca1d0c6e83f027327d8461063f4ac58a617e62166fc8586dfa4d1bc0e1742c08bf7177163c833dff4b38fc8d2872f1ec66c8349cc7260ae62e3b1396831a8398fd9d4f495e875a2e075a1a4a6e1b9770f67c6a1e7ce56d3d6fa748ab6d9af3fd7642e92efb79421734881b53e1e1b18b6f457c545a9ded88f18ecee47145a72c0c0c7c76d30bd3dcaefc96f40275bdc0a2838023a778dfaecdc212708f721b7889a1158154dfa42caddbd0694a4e9bdc8d82c8d1619ad8176d665453cfb2e55f0a684eceee76fc522773286a895bc8436b53b3a3d6ab90ce0268229151c9bde119f61408e3afb633e50cdf1b20de6f46672b32a1f754ba1c09b3695e0cb6cde7f66f041e16a60928b05a7e228a89c3799093f65e080a295f8076b1c5722a46aa2072b030ba126b2f4b2374f342be9ed447f39f8317fbdb1988ef4c628eba0259144f683a84163b3523afe57c2e008bc8c03afdbd66e7929b125f8597834fa83a4ea5d2f1c4608232e07d3aa3d998e5135fc490ca45c00b1249bbe3554a4fdf6fb3295c76acbf4caaed33c36b1b5fc2cb1735b90b4568125ed6c3f678819b6e058a3f390d88e4c41f2747bfa2f1b5f87db14bfa6bb14875e45bba028a21ed380467cbbc409ec990f19c78c75bd1e06f215e2c420d928d4bf8ce0ff2ec19b37151432bb90e8976aab5298d5da10fe66f21dd2ddea18f00665ce8623e36bd4e3c7c5ad61ab143223efbc24c7d2583be69251d09bf41544a3365a46c9077ebb5e35c3fbd7939d674997cdb4692d34de8633c428dd2c7955ce926456240b2ff0100bde35f4a8d465e6e1edc05f3d8ab658c551d1fe173d08e959397adf34b1d77e88d7f033ab37c30201f73f142449d037028d43ec517d68b6edd3015b3edc9a11367b9778d5d219c5080b9a6a17bef029331cfe9fc289c3ff0af142b6d3bead98a92368d30a9594728bc39aa24be94b319d213ef815416f775098fe977004015c619393db85ed909c13838ff95ccfa94cebd9c7e1249ffc03eb9ded908c236bd1996d2a38a4a9316c49e5a833517c45d310707647966b7343c29048673252e490f7368613985ec49eb8f757ae6439e879bb2a54229abfcfa5649e7003b83dd475529492cc227532d17e56e07902b254dfad1098dce83da57b0395e163467c9dae521bf4b9ec30ad9f68f89b29639786cb62ef812b4ba287f5ee0bc9d43bbf5bbe87fb26657d5ff9020d2abefe558796b99584e2ef524fbf3d9fe611d5a8e90fefdc9ced3d2c21991e3bef5e069713af9fa6caac627ab1ccbdb62ec96e702f07f6425bf899139df5e1059396431415e770c6dd	{"a": 1}	1
2026-12-25 16:17:24.710606+00	0	A	{"a": 1}	2
2026-12-25 16:17:24.710606+00	0	a	{"a": 0}	2
2026-12-25 16:17:24.710606+00	0	\N	{"a": 0}	2
2026-12-25 16:17:24.710606+00	0	it's	{"a": 1}	1
2026-12-25 16:17:24.710606+00	0	it's	{"a": 2}	2
2026-12-25 16:17:24.710606+00	0	\N	{"a": 2}	2
2026-12-25 16:17:24.722214+00	0	a	{"a": 1}	3
2026-12-25 16:17:24.722214+00	0	it's	{"a": 0}	3
2026-12-25 16:17:24.722214+00	0	A	{"a": 0}	3
2026-12-25 16:17:24.722214+00	0	a	{"a": 2}	3
2026-12-25 16:17:24.722214+00	0	\N	{"a": 1}	3
2026-12-25 16:17:24.722214+00	0	A	{"a": 2}	3
\.

COPY dsqos_store.query_1_results (touched, part, value_1, value_2, value_3, value_4) FROM stdin;
2026-12-25 16:17:24.624148+00	0	1	1.25	A	one
2026-12-25 16:17:24.641102+00	0	2	2.50	A	\N
2026-12-25 16:17:24.641102+00	0	3	3.75	IT'S	\N
2026-12-25 16:17:24.641102+00	0	5	6.25	A	none
2026-12-25 16:17:24.648649+00	0	6	7.50	A	one
2026-12-25 16:17:24.682407+00	0	7	\N	C4CA4	\N
2026-12-25 16:17:24.682407+00	0	9	2.50	A	\N
2026-12-25 16:17:24.682407+00	0	10	3.75	A	none
2026-12-25 16:17:24.682407+00	0	11	5.00	IT'S	one
2026-12-25 16:17:24.694227+00	0	13	7.50	A	\N
2026-12-25 16:17:24.694227+00	0	14	\N	A	\N
2026-12-25 16:17:24.694227+00	0	15	1.25	IT'S	none
2026-12-25 16:17:24.694227+00	0	17	3.75	A	\N
2026-12-25 16:17:24.694227+00	0	18	5.00	A	\N
2026-12-25 16:17:24.70732+00	0	19	6.25	IT'S	\N
2026-12-25 16:17:24.70732+00	0	21	\N	A	one
2026-12-25 16:17:24.70732+00	0	22	1.25	A	\N
2026-12-25 16:17:24.70732+00	0	23	2.50	IT'S	\N
2026-12-25 16:17:24.719007+00	0	25	5.00	A	none
2026-12-25 16:17:24.719007+00	0	26	6.25	A	one
2026-12-25 16:17:24.719007+00	0	27	7.50	IT'S	\N
2026-12-25 16:17:24.719007+00	0	29	1.25	A	\N
2026-12-25 16:17:24.719007+00	0	30	2.50	A	none
\.

COPY dsqos_store.query_20_results (touched, part, mark_1, argument_2) FROM stdin;
\N	1	t	a
2026-12-25 16:17:24.63613+00	0	\N	\N
\N	1	t	\N
\N	1	t	A
\N	1	t	it's
\N	1	t	c4ca4238a0b923820dcc509a6f75849bc81e728d9d4c2f636f067f89cc14862ceccbc87e4b5ce2fe28308fd9f2a7baf3a87ff679a2f3e71d9181a67b7542122ce4da3b7fbbce2345d7772b0674a318d51679091c5a880faf6fb5e6087eb1b2dc8f14e45fceea167a5a36dedd4bea2543c9f0f895fb98ab9159f51fd0297e236d45c48cce2e2d7fbdea1afc51c7c6ad26d3d9446802a44259755d38e6d163e8206512bd43d9caa6e02c990b0a82652dcac20ad4d76fe97759aa27a0c99bff6710c51ce410c124a10e0db5e4b97fc2af39aab3238922bcc25a6f606eb525ffdc569bf31c7ff062936a96d3c8bd1f8f2ff3c74d97b01eae257e44aa9d5bade97baf70efdf2ec9b086079795c442636b55fb6f4922f45568161a8cdf4ad2299f6d231f0e3dad99908345f7439f8ffabdffc498f13708210194c475687be6106a3b843c59dc048e8850243be8079a5c74d079b6d767d2f8ed5d21a44b0e5886680cb937693cfc748049e45d87b8c7d8b9aacd1ff1de774005f8da13f42943881c655f8e296a067a37563370ded05f5a3bf3ec4e732ced3463d06de0ca9a15b615367702e74f10e0327ad868d138f2b4fdd6f033e75ff09dd601bbe69f3510391521896ea9ab1baa0efb9e19094440c317e21b34173cb38f07f89ddbebc2ac9128303fc16a5320fa475530d9583c34fd356ef56364d3f0f495b6ab9dcf8d3b5c6e0b01182be0c5cdcd5072bb1864cdee4d3d6ee369853df766fa44e1ed0ff613f563bd1c383cd30b7c298ab50293adfecb7b1819ca14e7ea6328a42e0eb13d585e4c22a5bfc9e07964f8dddeb95fc584cd965da5771bce93e200c36f7cd9dfd0e5deaad67d8ab4f4c10bf22aa353e27879133cd645920e395fedad7bbbed0eca3fe2e03416a75f4cea9109507cacd8e2f2aefca1d0c6e83f027327d8461063f4ac58a617e62166fc8586dfa4d1bc0e1742c08bf7177163c833dff4b38fc8d2872f1ec66c8349cc7260ae62e3b1396831a8398fd9d4f495e875a2e075a1a4a6e1b9770f67c6a1e7ce56d3d6fa748ab6d9af3fd7642e92efb79421734881b53e1e1b18b6f457c545a9ded88f18ecee47145a72c0c0c7c76d30bd3dcaefc96f40275bdc0a2838023a778dfaecdc212708f721b7889a1158154dfa42caddbd0694a4e9bdc8d82c8d1619ad8176d665453cfb2e55f0a684eceee76fc522773286a895bc8436b53b3a3d6ab90ce0268229151c9bde119f61408e3afb633e50cdf1b20de6f46672b32a1f754ba1c09b3695e0cb6cde7f66f041e16a60928b05a7e228a89c3799093f65e080a295f8076b1c5722a46aa2072b030ba126b2f4b2374f342be9ed447f39f8317fbdb1988ef4c628eba0259144f683a84163b3523afe57c2e008bc8c03afdbd66e7929b125f8597834fa83a4ea5d2f1c4608232e07d3aa3d998e5135fc490ca45c00b1249bbe3554a4fdf6fb3295c76acbf4caaed33c36b1b5fc2cb1735b90b4568125ed6c3f678819b6e058a3f390d88e4c41f2747bfa2f1b5f87db14bfa6bb14875e45bba028a21ed380467cbbc409ec990f19c78c75bd1e06f215e2c420d928d4bf8ce0ff2ec19b37151432bb90e8976aab5298d5da10fe66f21dd2ddea18f00665ce8623e36bd4e3c7c5ad61ab143223efbc24c7d2583be69251d09bf41544a3365a46c9077ebb5e35c3fbd7939d674997cdb4692d34de8633c428dd2c7955ce926456240b2ff0100bde35f4a8d465e6e1edc05f3d8ab658c551d1fe173d08e959397adf34b1d77e88d7f033ab37c30201f73f142449d037028d43ec517d68b6edd3015b3edc9a11367b9778d5d219c5080b9a6a17bef029331cfe9fc289c3ff0af142b6d3bead98a92368d30a9594728bc39aa24be94b319d213ef815416f775098fe977004015c619393db85ed909c13838ff95ccfa94cebd9c7e1249ffc03eb9ded908c236bd1996d2a38a4a9316c49e5a833517c45d310707647966b7343c29048673252e490f7368613985ec49eb8f757ae6439e879bb2a54229abfcfa5649e7003b83dd475529492cc227532d17e56e07902b254dfad1098dce83da57b0395e163467c9dae521bf4b9ec30ad9f68f89b29639786cb62ef812b4ba287f5ee0bc9d43bbf5bbe87fb26657d5ff9020d2abefe558796b99584e2ef524fbf3d9fe611d5a8e90fefdc9ced3d2c21991e3bef5e069713af9fa6caac627ab1ccbdb62ec96e702f07f6425bf899139df5e1059396431415e770c6dd
\.

COPY dsqos_store.query_21_results (touched, part, key_1, state_2, state_3) FROM stdin;
2026-12-25 16:17:24.722353+00	0	3	93	6
2026-12-25 16:17:24.722353+00	0	\N	99	6
2026-12-25 16:17:24.722353+00	0	1	81	6
2026-12-25 16:17:24.722353+00	0	2	87	6
2026-12-25 16:17:24.722353+00	0	0	105	6
\.

COPY dsqos_store.query_22_results (touched, part, key_1, state_2) FROM stdin;
2026-12-25 16:17:24.724274+00	0	3	7
2026-12-25 16:17:24.724274+00	0	1	18
2026-12-25 16:17:24.724274+00	0	2	18
2026-12-25 16:17:24.724274+00	0	0	17
\.

COPY dsqos_store.query_23_results (touched, part, value_1) FROM stdin;
2026-12-25 16:17:24.636849+00	0	1
2026-12-25 16:17:24.646669+00	0	2
2026-12-25 16:17:24.646669+00	0	3
2026-12-25 16:17:24.646669+00	0	4
2026-12-25 16:17:24.646669+00	0	5
2026-12-25 16:17:24.650578+00	0	6
2026-12-25 16:17:24.686546+00	0	7
2026-12-25 16:17:24.686546+00	0	8
2026-12-25 16:17:24.686546+00	0	9
2026-12-25 16:17:24.686546+00	0	10
2026-12-25 16:17:24.686546+00	0	11
2026-12-25 16:17:24.686546+00	0	12
2026-12-25 16:17:24.697724+00	0	13
2026-12-25 16:17:24.697724+00	0	14
2026-12-25 16:17:24.697724+00	0	15
2026-12-25 16:17:24.697724+00	0	16
2026-12-25 16:17:24.697724+00	0	17
2026-12-25 16:17:24.697724+00	0	18
2026-12-25 16:17:24.710828+00	0	19
2026-12-25 16:17:24.710828+00	0	20
2026-12-25 16:17:24.710828+00	0	21
2026-12-25 16:17:24.710828+00	0	22
2026-12-25 16:17:24.710828+00	0	23
2026-12-25 16:17:24.710828+00	0	24
2026-12-25 16:17:24.722411+00	0	25
2026-12-25 16:17:24.722411+00	0	26
2026-12-25 16:17:24.722411+00	0	27
2026-12-25 16:17:24.722411+00	0	28
2026-12-25 16:17:24.722411+00	0	29
2026-12-25 16:17:24.722411+00	0	30
\.

COPY dsqos_store.query_24_results (touched, part, key_1, state_2) FROM stdin;
2026-12-25 16:18:00+00	0	3	6
2026-12-25 16:18:00+00	0	\N	6
2026-12-25 16:18:00+00	0	1	6
2026-12-25 16:18:00+00	0	2	6
2026-12-25 16:18:00+00	0	0	6
\.

COPY dsqos_store.query_25_results (touched, part, key_1, state_2) FROM stdin;
2026-12-25 16:17:24.722561+00	0	2500-01-01 18:00:00+00	5
2026-12-25 16:17:24.722561+00	0	2020-01-01 19:00:00+00	5
2026-12-25 16:17:24.722561+00	0	2500-01-01 19:00:00+00	5
2026-12-25 16:17:24.722561+00	0	2020-01-01 18:00:00+00	5
\.

COPY dsqos_store.query_26_results (touched, part, value_1, value_2) FROM stdin;
2026-12-25 16:17:24.637582+00	0	1	2020-01-01 19:00:00+00
2026-12-25 16:17:24.647055+00	0	2	2500-01-01 18:00:00+00
2026-12-25 16:17:24.647055+00	0	4	2020-01-01 18:00:00+00
2026-12-25 16:17:24.647055+00	0	5	2500-01-01 19:00:00+00
2026-12-25 16:17:24.686728+00	0	7	2020-01-01 19:00:00+00
2026-12-25 16:17:24.686728+00	0	8	2500-01-01 18:00:00+00
2026-12-25 16:17:24.686728+00	0	10	2020-01-01 18:00:00+00
2026-12-25 16:17:24.686728+00	0	11	2500-01-01 19:00:00+00
2026-12-25 16:17:24.697883+00	0	13	2020-01-01 19:00:00+00
2026-12-25 16:17:24.697883+00	0	14	2500-01-01 18:00:00+00
2026-12-25 16:17:24.697883+00	0	16	2020-01-01 18:00:00+00
2026-12-25 16:17:24.697883+00	0	17	2500-01-01 19:00:00+00
2026-12-25 16:17:24.71098+00	0	19	2020-01-01 19:00:00+00
2026-12-25 16:17:24.71098+00	0	20	2500-01-01 18:00:00+00
2026-12-25 16:17:24.71098+00	0	22	2020-01-01 18:00:00+00
2026-12-25 16:17:24.71098+00	0	23	2500-01-01 19:00:00+00
2026-12-25 16:17:24.722616+00	0	25	2020-01-01 19:00:00+00
2026-12-25 16:17:24.722616+00	0	26	2500-01-01 18:00:00+00
2026-12-25 16:17:24.722616+00	0	28	2020-01-01 18:00:00+00
2026-12-25 16:17:24.722616+00	0	29	2500-01-01 19:00:00+00
\.

COPY dsqos_store.query_27_results (touched, part, key_1, state_2, state_3) FROM stdin;
2026-12-25 16:17:24.722651+00	0	1899-12-31 18:38:50+00	1900-01-01 18:00:00+00	5
2026-12-25 16:17:24.722651+00	0	2019-12-31 18:30:00+00	2020-01-01 18:00:00+00	5
2026-12-25 16:17:24.722651+00	0	2020-01-01 18:30:00+00	2020-01-01 19:00:00+00	5
2026-12-25 16:17:24.722651+00	0	2499-12-31 18:30:00+00	2500-01-01 18:00:00+00	5
2026-12-25 16:17:24.722651+00	0	1900-01-01 18:38:50+00	1900-01-01 19:00:00+00	5
2026-12-25 16:17:24.722651+00	0	2500-01-01 18:30:00+00	2500-01-01 19:00:00+00	5
\.

COPY dsqos_store.query_28_results (touched, part, value_1, value_2) FROM stdin;
2026-12-25 16:17:24.688339+00	0	1	10
2026-12-25 16:17:24.688339+00	0	2	11
2026-12-25 16:17:24.688339+00	0	3	12
2026-12-25 16:17:24.699739+00	0	4	13
2026-12-25 16:17:24.699739+00	0	5	14
2026-12-25 16:17:24.699739+00	0	6	15
2026-12-25 16:17:24.699739+00	0	7	16
2026-12-25 16:17:24.699739+00	0	8	17
2026-12-25 16:17:24.699739+00	0	9	18
2026-12-25 16:17:24.713053+00	0	10	19
2026-12-25 16:17:24.713053+00	0	11	20
2026-12-25 16:17:24.713053+00	0	12	21
2026-12-25 16:17:24.713053+00	0	13	22
2026-12-25 16:17:24.713053+00	0	14	23
2026-12-25 16:17:24.713053+00	0	15	24
2026-12-25 16:17:24.724342+00	0	16	25
2026-12-25 16:17:24.724342+00	0	17	26
2026-12-25 16:17:24.724342+00	0	18	27
2026-12-25 16:17:24.724342+00	0	19	28
2026-12-25 16:17:24.724342+00	0	20	29
2026-12-25 16:17:24.724342+00	0	21	30
\.

COPY dsqos_store.query_28_window_0_0 ("position", arrival_time, weight, value_1) FROM stdin;
851530644652234	2026-12-25 16:17:24.622752+00	1	1
851530644652235	2026-12-25 16:17:24.622752+00	1	2
851530644652236	2026-12-25 16:17:24.622752+00	1	3
851530644652237	2026-12-25 16:17:24.622752+00	1	4
851530644652238	2026-12-25 16:17:24.622752+00	1	5
851530644652239	2026-12-25 16:17:24.622752+00	1	6
851530644652240	2026-12-25 16:17:24.68171+00	1	7
851530644652241	2026-12-25 16:17:24.68171+00	1	8
851530644652242	2026-12-25 16:17:24.68171+00	1	9
851530644652243	2026-12-25 16:17:24.68171+00	1	10
851530644652244	2026-12-25 16:17:24.68171+00	1	11
851530644652245	2026-12-25 16:17:24.68171+00	1	12
851530644652246	2026-12-25 16:17:24.696733+00	1	13
851530644652247	2026-12-25 16:17:24.696733+00	1	14
851530644652248	2026-12-25 16:17:24.696733+00	1	15
851530644652249	2026-12-25 16:17:24.696733+00	1	16
851530644652250	2026-12-25 16:17:24.696733+00	1	17
851530644652251	2026-12-25 16:17:24.696733+00	1	18
851530644652252	2026-12-25 16:17:24.708756+00	1	19
851530644652253	2026-12-25 16:17:24.708756+00	1	20
851530644652254	2026-12-25 16:17:24.708756+00	1	21
851530644652255	2026-12-25 16:17:24.708756+00	1	22
851530644652256	2026-12-25 16:17:24.708756+00	1	23
851530644652257	2026-12-25 16:17:24.708756+00	1	24
851530644652258	2026-12-25 16:17:24.72036+00	1	25
851530644652259	2026-12-25 16:17:24.72036+00	1	26
851530644652260	2026-12-25 16:17:24.72036+00	1	27
851530644652261	2026-12-25 16:17:24.72036+00	1	28
851530644652262	2026-12-25 16:17:24.72036+00	1	29
851530644652263	2026-12-25 16:17:24.72036+00	1	30
\.

COPY dsqos_store.query_28_window_1_1 ("position", arrival_time, weight, value_1, value_2) FROM stdin;
851530644660372	2026-12-25 16:17:24.622753+00	1	1	-8
851530644660373	2026-12-25 16:17:24.622753+00	1	2	-7
851530644660374	2026-12-25 16:17:24.622753+00	1	3	-6
851530644660375	2026-12-25 16:17:24.622753+00	1	4	-5
851530644660376	2026-12-25 16:17:24.622753+00	1	5	-4
851530644660377	2026-12-25 16:17:24.622753+00	1	6	-3
851530644660378	2026-12-25 16:17:24.681711+00	1	7	-2
851530644660379	2026-12-25 16:17:24.681711+00	1	8	-1
851530644660380	2026-12-25 16:17:24.681711+00	1	9	0
851530644660381	2026-12-25 16:17:24.681711+00	1	10	1
851530644660382	2026-12-25 16:17:24.681711+00	1	11	2
851530644660383	2026-12-25 16:17:24.681711+00	1	12	3
851530644660384	2026-12-25 16:17:24.696735+00	1	13	4
851530644660385	2026-12-25 16:17:24.696735+00	1	14	5
851530644660386	2026-12-25 16:17:24.696735+00	1	15	6
851530644660387	2026-12-25 16:17:24.696735+00	1	16	7
851530644660388	2026-12-25 16:17:24.696735+00	1	17	8
851530644660389	2026-12-25 16:17:24.696735+00	1	18	9
851530644660390	2026-12-25 16:17:24.708758+00	1	19	10
851530644660391	2026-12-25 16:17:24.708758+00	1	20	11
851530644660392	2026-12-25 16:17:24.708758+00	1	21	12
851530644660393	2026-12-25 16:17:24.708758+00	1	22	13
851530644660394	2026-12-25 16:17:24.708758+00	1	23	14
851530644660395	2026-12-25 16:17:24.708758+00	1	24	15
851530644660396	2026-12-25 16:17:24.720361+00	1	25	16
851530644660397	2026-12-25 16:17:24.720361+00	1	26	17
851530644660398	2026-12-25 16:17:24.720361+00	1	27	18
851530644660399	2026-12-25 16:17:24.720361+00	1	28	19
851530644660400	2026-12-25 16:17:24.720361+00	1	29	20
851530644660401	2026-12-25 16:17:24.720361+00	1	30	21
\.

COPY dsqos_store.query_29_results (touched, part, key_1, state_2, state_3) FROM stdin;
2026-12-25 16:17:24.722713+00	0	0	5	\\x1002904f0000000f000000000000000400000001000000000000000000000002000f000000020000000000000004000000000000000000000000000000000000000000000000
2026-12-25 16:17:24.722713+00	0	1	5	\\x1002904f0000000f000000000000000500000002000000000000000000000002001509c4000000020000000000000005000000000000000000000000000000000000000000000000
2026-12-25 16:17:24.722713+00	0	2	5	\\x1002904f0000000f00000000000000040000000200000000000000000000000200121d4c000000020000000000000004000000000000000000000000000000000000000000000000
\.

COPY dsqos_store.query_29_window_0_0 ("position", arrival_time, weight, value_1, value_2, value_3, value_4) FROM stdin;
851530644653158	2026-12-25 16:17:24.622752+00	1	1	1	-7	8
851530644653159	2026-12-25 16:17:24.622752+00	1	2	2	-6	9
851530644653160	2026-12-25 16:17:24.622752+00	1	3	0	-5	10
851530644653161	2026-12-25 16:17:24.622752+00	1	4	1	-4	11
851530644653162	2026-12-25 16:17:24.622752+00	1	5	2	-3	12
851530644653163	2026-12-25 16:17:24.622752+00	1	6	0	-2	13
851530644653164	2026-12-25 16:17:24.68171+00	1	7	1	-1	14
851530644653165	2026-12-25 16:17:24.68171+00	1	8	2	0	15
851530644653166	2026-12-25 16:17:24.68171+00	1	9	0	1	16
851530644653167	2026-12-25 16:17:24.68171+00	1	10	1	2	17
851530644653168	2026-12-25 16:17:24.68171+00	1	11	2	3	18
851530644653169	2026-12-25 16:17:24.68171+00	1	12	0	4	19
851530644653170	2026-12-25 16:17:24.696733+00	1	13	1	5	20
851530644653171	2026-12-25 16:17:24.696733+00	1	14	2	6	21
851530644653172	2026-12-25 16:17:24.696733+00	1	15	0	7	22
851530644653173	2026-12-25 16:17:24.696733+00	1	16	1	8	23
851530644653174	2026-12-25 16:17:24.696733+00	1	17	2	9	24
851530644653175	2026-12-25 16:17:24.696733+00	1	18	0	10	25
851530644653176	2026-12-25 16:17:24.708756+00	1	19	1	11	26
851530644653177	2026-12-25 16:17:24.708756+00	1	20	2	12	27
851530644653178	2026-12-25 16:17:24.708756+00	1	21	0	13	28
851530644653179	2026-12-25 16:17:24.708756+00	1	22	1	14	29
851530644653180	2026-12-25 16:17:24.708756+00	1	23	2	15	30
851530644653181	2026-12-25 16:17:24.708756+00	1	24	0	16	31
851530644653182	2026-12-25 16:17:24.72036+00	1	25	1	17	32
851530644653183	2026-12-25 16:17:24.72036+00	1	26	2	18	33
851530644653184	2026-12-25 16:17:24.72036+00	1	27	0	19	34
851530644653185	2026-12-25 16:17:24.72036+00	1	28	1	20	35
851530644653186	2026-12-25 16:17:24.72036+00	1	29	2	21	36
851530644653187	2026-12-25 16:17:24.72036+00	1	30	0	22	37
\.

COPY dsqos_store.query_29_window_1_1 ("position", arrival_time, weight, value_1) FROM stdin;
851530644661298	2026-12-25 16:17:24.622753+00	1	1
851530644661299	2026-12-25 16:17:24.622753+00	1	2
851530644661300	2026-12-25 16:17:24.622753+00	1	3
851530644661301	2026-12-25 16:17:24.622753+00	1	4
851530644661302	2026-12-25 16:17:24.622753+00	1	5
851530644661303	2026-12-25 16:17:24.622753+00	1	6
851530644661304	2026-12-25 16:17:24.681711+00	1	7
851530644661305	2026-12-25 16:17:24.681711+00	1	8
851530644661306	2026-12-25 16:17:24.681711+00	1	9
851530644661307	2026-12-25 16:17:24.681711+00	1	10
851530644661308	2026-12-25 16:17:24.681711+00	1	11
851530644661309	2026-12-25 16:17:24.681711+00	1	12
851530644661310	2026-12-25 16:17:24.696735+00	1	13
851530644661311	2026-12-25 16:17:24.696735+00	1	14
851530644661312	2026-12-25 16:17:24.696735+00	1	15
851530644661313	2026-12-25 16:17:24.696735+00	1	16
851530644661314	2026-12-25 16:17:24.696735+00	1	17
851530644661315	2026-12-25 16:17:24.696735+00	1	18
851530644661316	2026-12-25 16:17:24.708758+00	1	19
851530644661317	2026-12-25 16:17:24.708758+00	1	20
851530644661318	2026-12-25 16:17:24.708758+00	1	21
851530644661319	2026-12-25 16:17:24.708758+00	1	22
851530644661320	2026-12-25 16:17:24.708758+00	1	23
851530644661321	2026-12-25 16:17:24.708758+00	1	24
851530644661322	2026-12-25 16:17:24.720361+00	1	25
851530644661323	2026-12-25 16:17:24.720361+00	1	26
851530644661324	2026-12-25 16:17:24.720361+00	1	27
851530644661325	2026-12-25 16:17:24.720361+00	1	28
851530644661326	2026-12-25 16:17:24.720361+00	1	29
851530644661327	2026-12-25 16:17:24.720361+00	1	30
\.

COPY dsqos_store.query_29_window_2_2 ("position", arrival_time, weight, value_1, value_2) FROM stdin;
851530644639753	2026-12-25 16:17:24.622727+00	1	1	1.25
851530644639754	2026-12-25 16:17:24.622727+00	1	2	2.50
851530644639755	2026-12-25 16:17:24.622727+00	1	3	3.75
851530644639756	2026-12-25 16:17:24.622727+00	1	4	5.00
851530644639757	2026-12-25 16:17:24.622727+00	1	5	6.25
851530644639758	2026-12-25 16:17:24.622727+00	1	6	7.50
851530644639759	2026-12-25 16:17:24.681688+00	1	7	\N
851530644639760	2026-12-25 16:17:24.681688+00	1	8	1.25
851530644639761	2026-12-25 16:17:24.681688+00	1	9	2.50
851530644639762	2026-12-25 16:17:24.681688+00	1	10	3.75
851530644639763	2026-12-25 16:17:24.681688+00	1	11	5.00
851530644639764	2026-12-25 16:17:24.681688+00	1	12	6.25
851530644639765	2026-12-25 16:17:24.694065+00	1	13	7.50
851530644639766	2026-12-25 16:17:24.694065+00	1	14	\N
851530644639767	2026-12-25 16:17:24.694065+00	1	15	1.25
851530644639768	2026-12-25 16:17:24.694065+00	1	16	2.50
851530644639769	2026-12-25 16:17:24.694065+00	1	17	3.75
851530644639770	2026-12-25 16:17:24.694065+00	1	18	5.00
851530644639771	2026-12-25 16:17:24.707172+00	1	19	6.25
851530644639772	2026-12-25 16:17:24.707172+00	1	20	7.50
851530644639773	2026-12-25 16:17:24.707172+00	1	21	\N
851530644639774	2026-12-25 16:17:24.707172+00	1	22	1.25
851530644639775	2026-12-25 16:17:24.707172+00	1	23	2.50
851530644639776	2026-12-25 16:17:24.707172+00	1	24	3.75
851530644639777	2026-12-25 16:17:24.718856+00	1	25	5.00
851530644639778	2026-12-25 16:17:24.718856+00	1	26	6.25
851530644639779	2026-12-25 16:17:24.718856+00	1	27	7.50
851530644639780	2026-12-25 16:17:24.718856+00	1	28	\N
851530644639781	2026-12-25 16:17:24.718856+00	1	29	1.25
851530644639782	2026-12-25 16:17:24.718856+00	1	30	2.50
\.

COPY dsqos_store.query_2_results (touched, slot, part, value_1, value_2, value_3, value_4) FROM stdin;
2026-12-25 16:17:24.625381+00	2026-12-25 16:17:24.622727+00	0	1	1.25	A	one
2026-12-25 16:17:24.641357+00	2026-12-25 16:17:24.622727+00	0	2	2.50	A	\N
2026-12-25 16:17:24.641357+00	2026-12-25 16:17:24.622727+00	0	3	3.75	IT'S	\N
2026-12-25 16:17:24.641357+00	2026-12-25 16:17:24.622727+00	0	5	6.25	A	none
2026-12-25 16:17:24.648766+00	2026-12-25 16:17:24.622727+00	0	6	7.50	A	one
2026-12-25 16:17:24.682549+00	2026-12-25 16:17:24.681688+00	0	7	\N	C4CA4	\N
2026-12-25 16:17:24.682549+00	2026-12-25 16:17:24.681688+00	0	9	2.50	A	\N
2026-12-25 16:17:24.682549+00	2026-12-25 16:17:24.681688+00	0	10	3.75	A	none
2026-12-25 16:17:24.682549+00	2026-12-25 16:17:24.681688+00	0	11	5.00	IT'S	one
2026-12-25 16:17:24.694329+00	2026-12-25 16:17:24.694065+00	0	13	7.50	A	\N
2026-12-25 16:17:24.694329+00	2026-12-25 16:17:24.694065+00	0	14	\N	A	\N
2026-12-25 16:17:24.694329+00	2026-12-25 16:17:24.694065+00	0	15	1.25	IT'S	none
2026-12-25 16:17:24.694329+00	2026-12-25 16:17:24.694065+00	0	17	3.75	A	\N
2026-12-25 16:17:24.694329+00	2026-12-25 16:17:24.694065+00	0	18	5.00	A	\N
2026-12-25 16:17:24.707419+00	2026-12-25 16:17:24.707172+00	0	19	6.25	IT'S	\N
2026-12-25 16:17:24.707419+00	2026-12-25 16:17:24.707172+00	0	21	\N	A	one
2026-12-25 16:17:24.707419+00	2026-12-25 16:17:24.707172+00	0	22	1.25	A	\N
2026-12-25 16:17:24.707419+00	2026-12-25 16:17:24.707172+00	0	23	2.50	IT'S	\N
2026-12-25 16:17:24.719109+00	2026-12-25 16:17:24.718856+00	0	25	5.00	A	none
2026-12-25 16:17:24.719109+00	2026-12-25 16:17:24.718856+00	0	26	6.25	A	one
2026-12-25 16:17:24.719109+00	2026-12-25 16:17:24.718856+00	0	27	7.50	IT'S	\N
2026-12-25 16:17:24.719109+00	2026-12-25 16:17:24.718856+00	0	29	1.25	A	\N
2026-12-25 16:17:24.719109+00	2026-12-25 16:17:24.718856+00	0	30	2.50	A	none
\.

COPY dsqos_store.query_30_results (touched, part, value_1, value_2) FROM stdin;
2026-12-25 16:17:24.688691+00	0	11	1
2026-12-25 16:17:24.688691+00	0	12	2
2026-12-25 16:17:24.699952+00	0	13	3
2026-12-25 16:17:24.699952+00	0	14	0
2026-12-25 16:17:24.699952+00	0	15	1
2026-12-25 16:17:24.699952+00	0	16	2
2026-12-25 16:17:24.699952+00	0	17	3
2026-12-25 16:17:24.699952+00	0	18	0
2026-12-25 16:17:24.713262+00	0	19	1
2026-12-25 16:17:24.713262+00	0	20	2
2026-12-25 16:17:24.713262+00	0	21	3
2026-12-25 16:17:24.713262+00	0	22	0
2026-12-25 16:17:24.713262+00	0	23	1
2026-12-25 16:17:24.713262+00	0	24	2
2026-12-25 16:17:24.724581+00	0	25	3
2026-12-25 16:17:24.724581+00	0	26	0
2026-12-25 16:17:24.724581+00	0	27	1
2026-12-25 16:17:24.724581+00	0	28	2
2026-12-25 16:17:24.724581+00	0	29	3
2026-12-25 16:17:24.724581+00	0	30	0
\.

COPY dsqos_store.query_30_window_0_0 ("position", arrival_time, weight, value_1) FROM stdin;
851530644662337	2026-12-25 16:17:24.622753+00	1	1
851530644662338	2026-12-25 16:17:24.622753+00	1	2
851530644662339	2026-12-25 16:17:24.622753+00	1	3
851530644662340	2026-12-25 16:17:24.622753+00	1	4
851530644662341	2026-12-25 16:17:24.622753+00	1	5
851530644662342	2026-12-25 16:17:24.622753+00	1	6
851530644662343	2026-12-25 16:17:24.681711+00	1	7
851530644662344	2026-12-25 16:17:24.681711+00	1	8
851530644662345	2026-12-25 16:17:24.681711+00	1	9
851530644662346	2026-12-25 16:17:24.681711+00	1	10
851530644662347	2026-12-25 16:17:24.681711+00	1	11
851530644662348	2026-12-25 16:17:24.681711+00	1	12
851530644662349	2026-12-25 16:17:24.696735+00	1	13
851530644662350	2026-12-25 16:17:24.696735+00	1	14
851530644662351	2026-12-25 16:17:24.696735+00	1	15
851530644662352	2026-12-25 16:17:24.696735+00	1	16
851530644662353	2026-12-25 16:17:24.696735+00	1	17
851530644662354	2026-12-25 16:17:24.696735+00	1	18
851530644662355	2026-12-25 16:17:24.708758+00	1	19
851530644662356	2026-12-25 16:17:24.708758+00	1	20
851530644662357	2026-12-25 16:17:24.708758+00	1	21
851530644662358	2026-12-25 16:17:24.708758+00	1	22
851530644662359	2026-12-25 16:17:24.708758+00	1	23
851530644662360	2026-12-25 16:17:24.708758+00	1	24
851530644662361	2026-12-25 16:17:24.720361+00	1	25
851530644662362	2026-12-25 16:17:24.720361+00	1	26
851530644662363	2026-12-25 16:17:24.720361+00	1	27
851530644662364	2026-12-25 16:17:24.720361+00	1	28
851530644662365	2026-12-25 16:17:24.720361+00	1	29
851530644662366	2026-12-25 16:17:24.720361+00	1	30
\.

COPY dsqos_store.query_30_window_1_0 ("position", arrival_time, weight, value_1, value_2, value_3) FROM stdin;
851530644662337	2026-12-25 16:17:24.622753+00	1	1	1	11
851530644662338	2026-12-25 16:17:24.622753+00	1	2	2	12
851530644662339	2026-12-25 16:17:24.622753+00	1	3	3	13
851530644662340	2026-12-25 16:17:24.622753+00	1	4	0	14
851530644662341	2026-12-25 16:17:24.622753+00	1	5	1	15
851530644662342	2026-12-25 16:17:24.622753+00	1	6	2	16
851530644662343	2026-12-25 16:17:24.681711+00	1	7	3	17
851530644662344	2026-12-25 16:17:24.681711+00	1	8	0	18
851530644662345	2026-12-25 16:17:24.681711+00	1	9	1	19
851530644662346	2026-12-25 16:17:24.681711+00	1	10	2	20
851530644662347	2026-12-25 16:17:24.681711+00	1	11	3	21
851530644662348	2026-12-25 16:17:24.681711+00	1	12	0	22
851530644662349	2026-12-25 16:17:24.696735+00	1	13	1	23
851530644662350	2026-12-25 16:17:24.696735+00	1	14	2	24
851530644662351	2026-12-25 16:17:24.696735+00	1	15	3	25
851530644662352	2026-12-25 16:17:24.696735+00	1	16	0	26
851530644662353	2026-12-25 16:17:24.696735+00	1	17	1	27
851530644662354	2026-12-25 16:17:24.696735+00	1	18	2	28
851530644662355	2026-12-25 16:17:24.708758+00	1	19	3	29
851530644662356	2026-12-25 16:17:24.708758+00	1	20	0	30
851530644662357	2026-12-25 16:17:24.708758+00	1	21	1	31
851530644662358	2026-12-25 16:17:24.708758+00	1	22	2	32
851530644662359	2026-12-25 16:17:24.708758+00	1	23	3	33
851530644662360	2026-12-25 16:17:24.708758+00	1	24	0	34
851530644662361	2026-12-25 16:17:24.720361+00	1	25	1	35
851530644662362	2026-12-25 16:17:24.720361+00	1	26	2	36
851530644662363	2026-12-25 16:17:24.720361+00	1	27	3	37
851530644662364	2026-12-25 16:17:24.720361+00	1	28	0	38
851530644662365	2026-12-25 16:17:24.720361+00	1	29	1	39
851530644662366	2026-12-25 16:17:24.720361+00	1	30	2	40
\.

COPY dsqos_store.query_31_results (touched, part, key_1, state_2, state_3) FROM stdin;
2026-12-25 16:17:24.724752+00	0	0	44	13344
2026-12-25 16:17:24.724752+00	0	1	40	10757
2026-12-25 16:17:24.724752+00	0	2	40	11982
\.

COPY dsqos_store.query_31_window_0_0 ("position", arrival_time, weight, value_1, value_2) FROM stdin;
21	2026-12-25 16:17:24.708756+00	1	21	0
22	2026-12-25 16:17:24.708756+00	1	22	1
23	2026-12-25 16:17:24.708756+00	1	23	2
24	2026-12-25 16:17:24.708756+00	1	24	0
25	2026-12-25 16:17:24.72036+00	1	25	1
26	2026-12-25 16:17:24.72036+00	1	26	2
27	2026-12-25 16:17:24.72036+00	1	27	0
28	2026-12-25 16:17:24.72036+00	1	28	1
29	2026-12-25 16:17:24.72036+00	1	29	2
30	2026-12-25 16:17:24.72036+00	1	30	0
\.

COPY dsqos_store.query_31_window_1_1 ("position", arrival_time, weight, value_1, value_2) FROM stdin;
21	2026-12-25 16:17:24.708758+00	1	21	1
22	2026-12-25 16:17:24.708758+00	1	22	2
23	2026-12-25 16:17:24.708758+00	1	23	3
24	2026-12-25 16:17:24.708758+00	1	24	0
25	2026-12-25 16:17:24.720361+00	1	25	1
26	2026-12-25 16:17:24.720361+00	1	26	2
27	2026-12-25 16:17:24.720361+00	1	27	3
28	2026-12-25 16:17:24.720361+00	1	28	0
29	2026-12-25 16:17:24.720361+00	1	29	1
30	2026-12-25 16:17:24.720361+00	1	30	2
\.

COPY dsqos_store.query_31_window_order_0 ("position", arrival_time) FROM stdin;
24	2026-12-25 16:17:24.708756+00
30	2026-12-25 16:17:24.72036+00
\.

COPY dsqos_store.query_31_window_order_1 ("position", arrival_time) FROM stdin;
24	2026-12-25 16:17:24.708758+00
30	2026-12-25 16:17:24.720361+00
\.

COPY dsqos_store.query_32_window_0_0 ("position", arrival_time, weight, value_1) FROM stdin;
851530644655538	2026-12-25 16:17:24.622752+00	1	1
851530644655539	2026-12-25 16:17:24.622752+00	1	2
851530644655540	2026-12-25 16:17:24.622752+00	1	3
851530644655541	2026-12-25 16:17:24.622752+00	1	4
851530644655542	2026-12-25 16:17:24.622752+00	1	5
851530644655543	2026-12-25 16:17:24.622752+00	1	6
851530644655544	2026-12-25 16:17:24.68171+00	1	7
851530644655545	2026-12-25 16:17:24.68171+00	1	8
851530644655546	2026-12-25 16:17:24.68171+00	1	9
851530644655547	2026-12-25 16:17:24.68171+00	1	10
851530644655548	2026-12-25 16:17:24.68171+00	1	11
851530644655549	2026-12-25 16:17:24.68171+00	1	12
851530644655550	2026-12-25 16:17:24.696733+00	1	13
851530644655551	2026-12-25 16:17:24.696733+00	1	14
851530644655552	2026-12-25 16:17:24.696733+00	1	15
851530644655553	2026-12-25 16:17:24.696733+00	1	16
851530644655554	2026-12-25 16:17:24.696733+00	1	17
851530644655555	2026-12-25 16:17:24.696733+00	1	18
851530644655556	2026-12-25 16:17:24.708756+00	1	19
851530644655557	2026-12-25 16:17:24.708756+00	1	20
851530644655558	2026-12-25 16:17:24.708756+00	1	21
851530644655559	2026-12-25 16:17:24.708756+00	1	22
851530644655560	2026-12-25 16:17:24.708756+00	1	23
851530644655561	2026-12-25 16:17:24.708756+00	1	24
851530644655562	2026-12-25 16:17:24.72036+00	1	25
851530644655563	2026-12-25 16:17:24.72036+00	1	26
851530644655564	2026-12-25 16:17:24.72036+00	1	27
851530644655565	2026-12-25 16:17:24.72036+00	1	28
851530644655566	2026-12-25 16:17:24.72036+00	1	29
851530644655567	2026-12-25 16:17:24.72036+00	1	30
\.

COPY dsqos_store.query_32_window_1_1 ("position", arrival_time, weight, value_1, value_2) FROM stdin;
851530644663727	2026-12-25 16:17:24.622753+00	1	1	12
851530644663728	2026-12-25 16:17:24.622753+00	1	2	13
851530644663729	2026-12-25 16:17:24.622753+00	1	3	14
851530644663730	2026-12-25 16:17:24.622753+00	1	4	15
851530644663731	2026-12-25 16:17:24.622753+00	1	5	16
851530644663732	2026-12-25 16:17:24.622753+00	1	6	17
851530644663733	2026-12-25 16:17:24.681711+00	1	7	18
851530644663734	2026-12-25 16:17:24.681711+00	1	8	19
851530644663735	2026-12-25 16:17:24.681711+00	1	9	20
851530644663736	2026-12-25 16:17:24.681711+00	1	10	21
851530644663737	2026-12-25 16:17:24.681711+00	1	11	22
851530644663738	2026-12-25 16:17:24.681711+00	1	12	23
851530644663739	2026-12-25 16:17:24.696735+00	1	13	24
851530644663740	2026-12-25 16:17:24.696735+00	1	14	25
851530644663741	2026-12-25 16:17:24.696735+00	1	15	26
851530644663742	2026-12-25 16:17:24.696735+00	1	16	27
851530644663743	2026-12-25 16:17:24.696735+00	1	17	28
851530644663744	2026-12-25 16:17:24.696735+00	1	18	29
851530644663745	2026-12-25 16:17:24.708758+00	1	19	30
851530644663746	2026-12-25 16:17:24.708758+00	1	20	31
851530644663747	2026-12-25 16:17:24.708758+00	1	21	32
851530644663748	2026-12-25 16:17:24.708758+00	1	22	33
851530644663749	2026-12-25 16:17:24.708758+00	1	23	34
851530644663750	2026-12-25 16:17:24.708758+00	1	24	35
851530644663751	2026-12-25 16:17:24.720361+00	1	25	36
851530644663752	2026-12-25 16:17:24.720361+00	1	26	37
851530644663753	2026-12-25 16:17:24.720361+00	1	27	38
851530644663754	2026-12-25 16:17:24.720361+00	1	28	39
851530644663755	2026-12-25 16:17:24.720361+00	1	29	40
851530644663756	2026-12-25 16:17:24.720361+00	1	30	41
\.

COPY dsqos_store.query_35_results (touched, part, state_1, state_2) FROM stdin;
2026-12-25 16:17:24.725961+00	0	162	12
\.

COPY dsqos_store.query_36_results (touched, part, value_1) FROM stdin;
2026-12-25 16:17:24.673008+00	0	0
2026-12-25 16:17:24.690202+00	0	6
2026-12-25 16:17:24.701406+00	0	12
2026-12-25 16:17:24.715756+00	0	18
2026-12-25 16:17:24.726065+00	0	24
\.

COPY dsqos_store.query_37_results (touched, part, key_1, state_2) FROM stdin;
2026-12-25 16:17:24.726151+00	0	100	30
2026-12-25 16:17:24.726151+00	0	200	30
\.

COPY dsqos_store.query_38_results (touched, part, key_1, state_2) FROM stdin;
2026-12-25 16:17:24.725096+00	0	100	30
2026-12-25 16:17:24.725096+00	0	200	30
\.

COPY dsqos_store.query_3_results (touched, slot, part, value_1, value_2, value_3, value_4) FROM stdin;
\N	12	2	\N	\N	\N	\N
2026-12-25 16:17:24.682638+00	11	0	11	5.00	IT'S	one
\N	18	2	\N	\N	\N	\N
2026-12-25 16:17:24.69442+00	13	0	13	7.50	A	\N
2026-12-25 16:17:24.69442+00	14	0	14	\N	A	\N
2026-12-25 16:17:24.69442+00	15	0	15	1.25	IT'S	none
2026-12-25 16:17:24.69442+00	17	0	17	3.75	A	\N
2026-12-25 16:17:24.69442+00	18	0	18	5.00	A	\N
\N	24	2	\N	\N	\N	\N
2026-12-25 16:17:24.707552+00	19	0	19	6.25	IT'S	\N
2026-12-25 16:17:24.707552+00	21	0	21	\N	A	one
2026-12-25 16:17:24.707552+00	22	0	22	1.25	A	\N
2026-12-25 16:17:24.707552+00	23	0	23	2.50	IT'S	\N
\N	30	2	\N	\N	\N	\N
2026-12-25 16:17:24.719195+00	25	0	25	5.00	A	none
2026-12-25 16:17:24.719195+00	26	0	26	6.25	A	one
2026-12-25 16:17:24.719195+00	27	0	27	7.50	IT'S	\N
2026-12-25 16:17:24.719195+00	29	0	29	1.25	A	\N
2026-12-25 16:17:24.719195+00	30	0	30	2.50	A	none
\.

COPY dsqos_store.query_40_results (touched, part, value_1, value_2) FROM stdin;
2026-12-25 16:17:24.669795+00	0	1	100
2026-12-25 16:17:24.670842+00	0	2	50
2026-12-25 16:17:24.670842+00	0	3	33
2026-12-25 16:17:24.670842+00	0	4	25
2026-12-25 16:17:24.670842+00	0	5	20
2026-12-25 16:17:24.671255+00	0	6	16
2026-12-25 16:17:24.689831+00	0	7	14
2026-12-25 16:17:24.689854+00	0	8	12
2026-12-25 16:17:24.689905+00	0	10	100
2026-12-25 16:17:24.689905+00	0	11	50
2026-12-25 16:17:24.689905+00	0	12	33
2026-12-25 16:17:24.700926+00	0	13	25
2026-12-25 16:17:24.700926+00	0	14	20
2026-12-25 16:17:24.700926+00	0	15	16
2026-12-25 16:17:24.700953+00	0	16	14
2026-12-25 16:17:24.700972+00	0	17	12
2026-12-25 16:17:24.715311+00	0	19	100
2026-12-25 16:17:24.715311+00	0	20	50
2026-12-25 16:17:24.715311+00	0	21	33
2026-12-25 16:17:24.715311+00	0	22	25
2026-12-25 16:17:24.715311+00	0	23	20
2026-12-25 16:17:24.715311+00	0	24	16
2026-12-25 16:17:24.725728+00	0	25	14
2026-12-25 16:17:24.725752+00	0	26	12
2026-12-25 16:17:24.725802+00	0	28	100
2026-12-25 16:17:24.725802+00	0	29	50
2026-12-25 16:17:24.725802+00	0	30	33
\.

COPY dsqos_store.query_42_results (touched, part, value_1) FROM stdin;
2026-12-25 16:17:24.671612+00	0	1
2026-12-25 16:17:24.671922+00	0	2
2026-12-25 16:17:24.671922+00	0	3
2026-12-25 16:17:24.671922+00	0	4
2026-12-25 16:17:24.671922+00	0	5
2026-12-25 16:17:24.672146+00	0	6
2026-12-25 16:17:24.672295+00	0	-1
2026-12-25 16:17:24.67256+00	0	-2
2026-12-25 16:17:24.67256+00	0	-3
2026-12-25 16:17:24.67256+00	0	-4
2026-12-25 16:17:24.67256+00	0	-5
2026-12-25 16:17:24.672801+00	0	-6
2026-12-25 16:17:24.690048+00	0	7
2026-12-25 16:17:24.690048+00	0	8
2026-12-25 16:17:24.690048+00	0	9
2026-12-25 16:17:24.690048+00	0	10
2026-12-25 16:17:24.690048+00	0	11
2026-12-25 16:17:24.690048+00	0	12
2026-12-25 16:17:24.690127+00	0	-7
2026-12-25 16:17:24.690127+00	0	-8
2026-12-25 16:17:24.690127+00	0	-9
2026-12-25 16:17:24.690127+00	0	-10
2026-12-25 16:17:24.690127+00	0	-11
2026-12-25 16:17:24.690127+00	0	-12
2026-12-25 16:17:24.701148+00	0	13
2026-12-25 16:17:24.701148+00	0	14
2026-12-25 16:17:24.701148+00	0	15
2026-12-25 16:17:24.701148+00	0	16
2026-12-25 16:17:24.701148+00	0	17
2026-12-25 16:17:24.701148+00	0	18
2026-12-25 16:17:24.701229+00	0	-13
2026-12-25 16:17:24.701229+00	0	-14
2026-12-25 16:17:24.701229+00	0	-15
2026-12-25 16:17:24.701229+00	0	-16
2026-12-25 16:17:24.701229+00	0	-17
2026-12-25 16:17:24.701229+00	0	-18
\.

COPY dsqos_store.query_43_results (touched, part, state_1, state_2) FROM stdin;
2026-12-25 16:17:24.723376+00	0	30	465
\.

COPY dsqos_store.query_4_results (touched, part, key_1, key_2) FROM stdin;
2026-12-25 16:17:24.626527+00	0	1	{"a": 1}
2026-12-25 16:17:24.641877+00	0	2	{"a": 2}
2026-12-25 16:17:24.641877+00	0	3	{"a": 0}
2026-12-25 16:17:24.641877+00	0	0	{"a": 2}
2026-12-25 16:17:24.641877+00	0	\N	{"a": 1}
2026-12-25 16:17:24.648893+00	0	1	{"a": 0}
2026-12-25 16:17:24.682699+00	0	3	{"a": 2}
2026-12-25 16:17:24.682699+00	0	2	{"a": 0}
2026-12-25 16:17:24.682699+00	0	2	{"a": 1}
2026-12-25 16:17:24.682699+00	0	\N	{"a": 0}
2026-12-25 16:17:24.682699+00	0	0	{"a": 1}
2026-12-25 16:17:24.682699+00	0	1	{"a": 2}
2026-12-25 16:17:24.694511+00	0	\N	{"a": 2}
2026-12-25 16:17:24.694511+00	0	3	{"a": 1}
2026-12-25 16:17:24.694511+00	0	0	{"a": 0}
\.

COPY dsqos_store.query_5_results (touched, slot, part, key_1, key_2) FROM stdin;
2026-12-25 16:17:24.626897+00	2027-04-28 04:48:00+00	0	1	{"a": 1}
2026-12-25 16:17:24.642056+00	2027-04-28 04:48:00+00	0	\N	{"a": 1}
2026-12-25 16:17:24.642056+00	2027-04-28 04:48:00+00	0	2	{"a": 2}
2026-12-25 16:17:24.642056+00	2027-04-28 04:48:00+00	0	0	{"a": 2}
2026-12-25 16:17:24.642056+00	2027-04-28 04:48:00+00	0	3	{"a": 0}
2026-12-25 16:17:24.648965+00	2027-04-28 04:48:00+00	0	1	{"a": 0}
2026-12-25 16:17:24.682813+00	2027-04-28 04:48:00+00	0	1	{"a": 2}
2026-12-25 16:17:24.682813+00	2027-04-28 04:48:00+00	0	2	{"a": 1}
2026-12-25 16:17:24.682813+00	2027-04-28 04:48:00+00	0	2	{"a": 0}
2026-12-25 16:17:24.682813+00	2027-04-28 04:48:00+00	0	0	{"a": 1}
2026-12-25 16:17:24.682813+00	2027-04-28 04:48:00+00	0	3	{"a": 2}
2026-12-25 16:17:24.682813+00	2027-04-28 04:48:00+00	0	\N	{"a": 0}
2026-12-25 16:17:24.694618+00	2027-04-28 04:48:00+00	0	0	{"a": 0}
2026-12-25 16:17:24.694618+00	2027-04-28 04:48:00+00	0	\N	{"a": 2}
2026-12-25 16:17:24.694618+00	2027-04-28 04:48:00+00	0	3	{"a": 1}
\.

COPY dsqos_store.query_6_results (touched, slot, part, key_1, key_2) FROM stdin;
\N	12	2	\N	\N
2026-12-25 16:17:24.682945+00	12	0	2	{"a": 0}
2026-12-25 16:17:24.682945+00	11	0	1	{"a": 2}
\N	18	2	\N	\N
2026-12-25 16:17:24.694725+00	16	0	1	{"a": 1}
2026-12-25 16:17:24.694725+00	15	0	0	{"a": 0}
2026-12-25 16:17:24.694725+00	17	0	2	{"a": 2}
2026-12-25 16:17:24.694725+00	13	0	3	{"a": 1}
2026-12-25 16:17:24.694725+00	14	0	\N	{"a": 2}
2026-12-25 16:17:24.694725+00	18	0	3	{"a": 0}
\N	24	2	\N	\N
2026-12-25 16:17:24.707765+00	20	0	0	{"a": 2}
2026-12-25 16:17:24.707765+00	19	0	\N	{"a": 1}
2026-12-25 16:17:24.707765+00	22	0	2	{"a": 1}
2026-12-25 16:17:24.707765+00	24	0	\N	{"a": 0}
2026-12-25 16:17:24.707765+00	23	0	3	{"a": 2}
2026-12-25 16:17:24.707765+00	21	0	1	{"a": 0}
\N	30	2	\N	\N
2026-12-25 16:17:24.719408+00	27	0	2	{"a": 0}
2026-12-25 16:17:24.719408+00	28	0	3	{"a": 1}
2026-12-25 16:17:24.719408+00	26	0	1	{"a": 2}
2026-12-25 16:17:24.719408+00	25	0	0	{"a": 1}
2026-12-25 16:17:24.719408+00	30	0	0	{"a": 0}
2026-12-25 16:17:24.719408+00	29	0	\N	{"a": 2}
\.

COPY dsqos_store.query_7_results (touched, part, key_1, value_2, value_3) FROM stdin;
2026-12-25 16:17:24.683034+00	0	2	7	\N
2026-12-25 16:17:24.694851+00	0	\N	14	\N
2026-12-25 16:17:24.707849+00	0	0	20	7.50
2026-12-25 16:17:24.707849+00	0	1	21	\N
2026-12-25 16:17:24.719524+00	0	3	28	\N
\.

COPY dsqos_store.query_8_results (touched, slot, part, key_1, value_2, value_3) FROM stdin;
2026-12-25 16:17:24.683098+00	2027-04-28 04:48:00+00	0	2	7	\N
2026-12-25 16:17:24.694915+00	2027-04-28 04:48:00+00	0	\N	14	\N
2026-12-25 16:17:24.707907+00	2027-04-28 04:48:00+00	0	0	20	7.50
2026-12-25 16:17:24.707907+00	2027-04-28 04:48:00+00	0	1	21	\N
2026-12-25 16:17:24.719584+00	2027-04-28 04:48:00+00	0	3	28	\N
\.

COPY dsqos_store.query_9_results (touched, slot, part, key_1, value_2, value_3) FROM stdin;
\N	12	2	\N	\N	\N
2026-12-25 16:17:24.683171+00	11	0	1	11	5.00
2026-12-25 16:17:24.683171+00	12	0	2	12	6.25
\N	18	2	\N	\N	\N
2026-12-25 16:17:24.694984+00	15	0	0	15	1.25
2026-12-25 16:17:24.694984+00	16	0	1	16	2.50
2026-12-25 16:17:24.694984+00	17	0	2	17	3.75
2026-12-25 16:17:24.694984+00	13	0	3	13	7.50
2026-12-25 16:17:24.694984+00	18	0	3	18	5.00
2026-12-25 16:17:24.694984+00	14	0	\N	14	\N
\N	24	2	\N	\N	\N
2026-12-25 16:17:24.707996+00	20	0	0	20	7.50
2026-12-25 16:17:24.707996+00	21	0	1	21	\N
2026-12-25 16:17:24.707996+00	22	0	2	22	1.25
2026-12-25 16:17:24.707996+00	23	0	3	23	2.50
2026-12-25 16:17:24.707996+00	19	0	\N	19	6.25
2026-12-25 16:17:24.707996+00	24	0	\N	24	3.75
\N	30	2	\N	\N	\N
2026-12-25 16:17:24.719659+00	25	0	0	25	5.00
2026-12-25 16:17:24.719659+00	30	0	0	30	2.50
2026-12-25 16:17:24.719659+00	26	0	1	26	6.25
2026-12-25 16:17:24.719659+00	27	0	2	27	7.50
2026-12-25 16:17:24.719659+00	28	0	3	28	\N
2026-12-25 16:17:24.719659+00	29	0	\N	29	1.25
\.

COPY noted.definitions (line) FROM stdin;
stream (events,keeper,t,f,00:00:01,0,1,process,,,00:00:05,10000000,wait,,,,,,1,0.1,0.1,linear)
stream (asks,keeper,t,f,00:00:01,0,1,process,,,00:00:05,10000000,wait,,,,,,1,0.1,0.1,linear)
stream (bids,keeper,f,f,00:00:01,0,1,process,,,00:00:05,10000000,wait,,,,,,1,0.1,0.1,linear)
stream (relayed,keeper,f,f,00:00:01,0,1,process,,w,00:00:05,10000000,wait,,,,,,1,0.1,0.1,linear)
stream (heard,keeper,f,f,00:00:01,0,1,process,Heard,,00:00:05,10000000,wait,,,,,,1,0.1,0.1,linear)
stream (booked,keeper,f,f,00:00:10,0,1,process,,,00:00:05,10000000,wait,,,,,,1,0.1,0.1,linear)
stream (paused_logged,keeper,t,t,00:00:01,0,1,process,,,00:00:05,10000000,wait,,,,,,1,0.1,0.1,linear)
stream (paused_unlogged,keeper,f,t,00:00:01,0,1,process,,,00:00:05,10000000,wait,,,,,,1,0.1,0.1,linear)
stream (unread,keeper,f,f,00:00:01,0,1,process,,,00:00:05,10000000,wait,,,,,,1,0.1,0.1,linear)
stream (ticks,keeper,f,f,01:00:00,0.25,3,drop,,,00:01:00,123456,error,{id},price,0.05,,02:00:00,0.5,0.2,0.3,geometric)
stream (levels,keeper,t,f,00:00:01,0,1,process,,,00:00:05,10000000,wait,{id},price,,5,,1,0.1,0.1,linear)
stream (jobs,keeper,t,f,00:00:01,0,1,process,,,00:00:05,10000000,wait,,,,,,1,0.1,0.1,linear)
query (all_rows,view,keeper,{events},{},,,,)
query (timed_rows,view,keeper,{events},{},855360:00:00,,,)
query (last_rows,view,keeper,{events},{},,20,,)
query (all_distinct,view,keeper,{events},{},,,,)
query (timed_distinct,view,keeper,{events},{},855360:00:00,,,)
query (last_distinct,view,keeper,{events},{},,20,,)
query (all_latest,view,keeper,{events},{},,,,)
query (timed_latest,view,keeper,{events},{},855360:00:00,,,)
query (last_latest,view,keeper,{events},{},,20,,)
query (all_groups,view,keeper,{events},{},,,,)
query (timed_groups,view,keeper,{events},{},855360:00:00,,,)
query (last_groups,view,keeper,{events},{},,20,,)
query (all_total,view,keeper,{events},{},,,,)
query (timed_total,view,keeper,{events},{},855360:00:00,,,)
query (last_total,view,keeper,{events},{},,20,,)
query (all_distinct_values,view,keeper,{events},{},,,,)
query (timed_distinct_values,view,keeper,{events},{},855360:00:00,,,)
query (last_distinct_values,view,keeper,{events},{},,20,,)
query (long_keys,view,keeper,{events},{},,,,)
query (long_values,view,keeper,{events},{},,,,)
query (ranked,view,keeper,{events},{},,,,)
query (both_sides,view,keeper,"{asks,bids}",{},,,,)
query (retained_rows,view,keeper,{events},{},,,855360:00:00,)
query (retained_groups,view,keeper,{events},{},,,855360:00:00,)
query (retained_by_key,view,keeper,{events},{},,,855360:00:00,at)
query (retained_by_column,view,keeper,{events},{},,,855360:00:00,at)
query (local_days,view,keeper,{events},{},,,,)
query (timed_pairs,view,keeper,"{asks,bids}",{},855360:00:00,,,)
query (timed_pair_groups,view,keeper,"{asks,bids,events}",{},855360:00:00,,,)
query (own_pairs,view,keeper,{bids},{},855360:00:00,,,)
query (near_pairs,view,keeper,"{asks,bids}",{},,10,,)
query (matches,action,keeper,"{asks,bids}",{matches},855360:00:00,,,)
query (balances,action,keeper,{asks},{balances},,,,)
query (relay,action,keeper,{events},{relayed},,,,)
query (relayed_total,view,keeper,{relayed},{},,,,)
query (heard_ids,view,keeper,{heard},{},,,,)
query (tick_moves,view,keeper,{ticks},{},,,,)
query (level_moves,view,keeper,{levels},{},,,,)
query (accept,action,keeper,{jobs},{accepted},,,,)
query (quotients,view,keeper,{jobs},{},,,,)
query (audit,action,analyst,{jobs},{audited},,,,)
query (past_pause,view,keeper,"{paused_logged,paused_unlogged}",{},,,,)
query (bookings,view,keeper,{booked},{},,,,)
dead letter (17,accept,jobs,1798215444.725502,23514,"new row for relation ""accepted"" violates check constraint ""picky"": Failing row contains (30).","{""id"": 30}")
dead letter (16,accept,jobs,1798215444.725353,23514,"new row for relation ""accepted"" violates check constraint ""picky"": Failing row contains (25).","{""id"": 25}")
dead letter (9,accept,jobs,1798215444.715226,23514,"new row for relation ""accepted"" violates check constraint ""picky"": Failing row contains (20).","{""id"": 20}")
dead letter (4,accept,jobs,1798215444.700825,23514,"new row for relation ""accepted"" violates check constraint ""picky"": Failing row contains (15).","{""id"": 15}")
dead letter (2,accept,jobs,1798215444.689705,23514,"new row for relation ""accepted"" violates check constraint ""picky"": Failing row contains (10).","{""id"": 10}")
dead letter (1,accept,jobs,1798215444.670699,23514,"new row for relation ""accepted"" violates check constraint ""picky"": Failing row contains (5).","{""id"": 5}")
dead letter (18,quotients,jobs,1798215444.725788,22012,"division by zero","{""id"": 27}")
dead letter (5,quotients,jobs,1798215444.701009,22012,"division by zero","{""id"": 18}")
dead letter (3,quotients,jobs,1798215444.689892,22012,"division by zero","{""id"": 9}")
dead letter (24,audit,jobs,1798215444.725850,42501,"permission denied for table audited","{""id"": 30}")
dead letter (23,audit,jobs,1798215444.725847,42501,"permission denied for table audited","{""id"": 29}")
dead letter (22,audit,jobs,1798215444.725844,42501,"permission denied for table audited","{""id"": 28}")
dead letter (21,audit,jobs,1798215444.725840,42501,"permission denied for table audited","{""id"": 27}")
dead letter (20,audit,jobs,1798215444.725837,42501,"permission denied for table audited","{""id"": 26}")
dead letter (19,audit,jobs,1798215444.725831,42501,"permission denied for table audited","{""id"": 25}")
dead letter (15,audit,jobs,1798215444.715524,42501,"permission denied for table audited","{""id"": 24}")
dead letter (14,audit,jobs,1798215444.715521,42501,"permission denied for table audited","{""id"": 23}")
dead letter (13,audit,jobs,1798215444.715518,42501,"permission denied for table audited","{""id"": 22}")
dead letter (12,audit,jobs,1798215444.715515,42501,"permission denied for table audited","{""id"": 21}")
dead letter (11,audit,jobs,1798215444.715510,42501,"permission denied for table audited","{""id"": 20}")
dead letter (10,audit,jobs,1798215444.715500,42501,"permission denied for table audited","{""id"": 19}")
dead letter (7,,heard,1798215444.705402,22P02,"invalid input syntax for type json: Token ""not"" is invalid.","not JSON")
dead letter (6,,heard,1798215444.705379,22P02,"invalid input syntax for type integer: ""seven""","{""id"": ""seven""}")
failed audit
reservation (booked,20,00:00:01,f)
\.

COPY plain.asks (id, k, bids_before) FROM stdin;
1	1	0
2	2	0
3	0	0
4	1	0
5	2	0
6	0	0
7	1	6
8	2	6
9	0	6
10	1	6
11	2	6
12	0	6
13	1	12
14	2	12
15	0	12
16	1	12
17	2	12
18	0	12
19	1	18
20	2	18
21	0	18
22	1	18
23	2	18
24	0	18
25	1	24
26	2	24
27	0	24
28	1	24
29	2	24
30	0	24
\.

COPY plain.bids (id, k, asks_before) FROM stdin;
1	1	6
2	2	6
3	3	6
4	0	6
5	1	6
6	2	6
7	3	12
8	0	12
9	1	12
10	2	12
11	3	12
12	0	12
13	1	18
14	2	18
15	3	18
16	0	18
17	1	18
18	2	18
19	3	24
20	0	24
21	1	24
22	2	24
23	3	24
24	0	24
25	1	30
26	2	30
27	3	30
28	0	30
29	1	30
30	2	30
\.

COPY plain.booked (id) FROM stdin;
1
2
3
4
5
6
7
8
9
10
11
12
13
14
15
16
17
18
19
20
21
22
23
24
25
26
27
28
29
30
\.

COPY plain.events (id, k, n, x, t, doc, at, span) FROM stdin;
1	1	1.25	0.25	a	{"a": 1}	2020-01-01 19:00:00+00	1 day 00:00:01
2	2	2.50	0.5	A	{"a": 2}	2500-01-01 18:00:00+00	2 days 00:00:02
3	3	3.75	0.75	it's	{"a": 0}	1900-01-01 19:00:00+00	3 days 00:00:03
4	\N	5.00	1	\N	{"a": 1}	2020-01-01 18:00:00+00	4 days 00:00:04
5	0	6.25	1.25	a	{"a": 2}	2500-01-01 19:00:00+00	5 days 00:00:05
6	1	7.50	1.5	A	{"a": 0}	1900-01-01 18:00:00+00	6 days 00:00:06
7	2	\N	1.75	c4ca4238a0b923820dcc509a6f75849bc81e728d9d4c2f636f067f89cc14862ceccbc87e4b5ce2fe28308fd9f2a7baf3a87ff679a2f3e71d9181a67b7542122ce4da3b7fbbce2345d7772b0674a318d51679091c5a880faf6fb5e6087eb1b2dc8f14e45fceea167a5a36dedd4bea2543c9f0f895fb98ab9159f51fd0297e236d45c48cce2e2d7fbdea1afc51c7c6ad26d3d9446802a44259755d38e6d163e8206512bd43d9caa6e02c990b0a82652dcac20ad4d76fe97759aa27a0c99bff6710c51ce410c124a10e0db5e4b97fc2af39aab3238922bcc25a6f606eb525ffdc569bf31c7ff062936a96d3c8bd1f8f2ff3c74d97b01eae257e44aa9d5bade97baf70efdf2ec9b086079795c442636b55fb6f4922f45568161a8cdf4ad2299f6d231f0e3dad99908345f7439f8ffabdffc498f13708210194c475687be6106a3b843c59dc048e8850243be8079a5c74d079b6d767d2f8ed5d21a44b0e5886680cb937693cfc748049e45d87b8c7d8b9aacd1ff1de774005f8da13f42943881c655f8e296a067a37563370ded05f5a3bf3ec4e732ced3463d06de0ca9a15b615367702e74f10e0327ad868d138f2b4fdd6f033e75ff09dd601bbe69f3510391521896ea9ab1baa0efb9e19094440c317e21b34173cb38f07f89ddbebc2ac9128303fc16a5320fa475530d9583c34fd356ef56364d3f0f495b6ab9dcf8d3b5c6e0b01182be0c5cdcd5072bb1864cdee4d3d6ee369853df766fa44e1ed0ff613f563bd1c383cd30b7c298ab50293adfecb7b1819ca14e7ea6328a42e0eb13d585e4c22a5bfc9e07964f8dddeb95fc584cd965da5771bce93e200c36f7cd9dfd0e5deaad67d8ab4f4c10bf22aa353e27879133cd645920e395fedad7bbbed0eca3fe2e03416a75f4cea9109507cacd8e2f2aefca1d0c6e83f027327d8461063f4ac58a617e62166fc8586dfa4d1bc0e1742c08bf7177163c833dff4b38fc8d2872f1ec66c8349cc7260ae62e3b1396831a8398fd9d4f495e875a2e075a1a4a6e1b9770f67c6a1e7ce56d3d6fa748ab6d9af3fd7642e92efb79421734881b53e1e1b18b6f457c545a9ded88f18ecee47145a72c0c0c7c76d30bd3dcaefc96f40275bdc0a2838023a778dfaecdc212708f721b7889a1158154dfa42caddbd0694a4e9bdc8d82c8d1619ad8176d665453cfb2e55f0a684eceee76fc522773286a895bc8436b53b3a3d6ab90ce0268229151c9bde119f61408e3afb633e50cdf1b20de6f46672b32a1f754ba1c09b3695e0cb6cde7f66f041e16a60928b05a7e228a89c3799093f65e080a295f8076b1c5722a46aa2072b030ba126b2f4b2374f342be9ed447f39f8317fbdb1988ef4c628eba0259144f683a84163b3523afe57c2e008bc8c03afdbd66e7929b125f8597834fa83a4ea5d2f1c4608232e07d3aa3d998e5135fc490ca45c00b1249bbe3554a4fdf6fb3295c76acbf4caaed33c36b1b5fc2cb1735b90b4568125ed6c3f678819b6e058a3f390d88e4c41f2747bfa2f1b5f87db14bfa6bb14875e45bba028a21ed380467cbbc409ec990f19c78c75bd1e06f215e2c420d928d4bf8ce0ff2ec19b37151432bb90e8976aab5298d5da10fe66f21dd2ddea18f00665ce8623e36bd4e3c7c5ad61ab143223efbc24c7d2583be69251d09bf41544a3365a46c9077ebb5e35c3fbd7939d674997cdb4692d34de8633c428dd2c7955ce926456240b2ff0100bde35f4a8d465e6e1edc05f3d8ab658c551d1fe173d08e959397adf34b1d77e88d7f033ab37c30201f73f142449d037028d43ec517d68b6edd3015b3edc9a11367b9778d5d219c5080b9a6a17bef029331cfe9fc289c3ff0af142b6d3bead98a92368d30a9594728bc39aa24be94b319d213ef815416f775098fe977004015c619393db85ed909c13838ff95ccfa94cebd9c7e1249ffc03eb9ded908c236bd1996d2a38a4a9316c49e5a833517c45d310707647966b7343c29048673252e490f7368613985ec49eb8f757ae6439e879bb2a54229abfcfa5649e7003b83dd475529492cc227532d17e56e07902b254dfad1098dce83da57b0395e163467c9dae521bf4b9ec30ad9f68f89b29639786cb62ef812b4ba287f5ee0bc9d43bbf5bbe87fb26657d5ff9020d2abefe558796b99584e2ef524fbf3d9fe611d5a8e90fefdc9ced3d2c21991e3bef5e069713af9fa6caac627ab1ccbdb62ec96e702f07f6425bf899139df5e1059396431415e770c6dd	{"a": 1}	2020-01-01 19:00:00+00	7 days 00:00:07
8	3	1.25	2	\N	{"a": 2}	2500-01-01 18:00:00+00	8 days 00:00:08
9	\N	2.50	2.25	a	{"a": 0}	1900-01-01 19:00:00+00	9 days 00:00:09
10	0	3.75	2.5	A	{"a": 1}	2020-01-01 18:00:00+00	10 days 00:00:10
11	1	5.00	2.75	it's	{"a": 2}	2500-01-01 19:00:00+00	11 days 00:00:11
12	2	6.25	3	\N	{"a": 0}	1900-01-01 18:00:00+00	12 days 00:00:12
13	3	7.50	3.25	a	{"a": 1}	2020-01-01 19:00:00+00	13 days 00:00:13
14	\N	\N	3.5	A	{"a": 2}	2500-01-01 18:00:00+00	14 days 00:00:14
15	0	1.25	3.75	it's	{"a": 0}	1900-01-01 19:00:00+00	15 days 00:00:15
16	1	2.50	4	\N	{"a": 1}	2020-01-01 18:00:00+00	16 days 00:00:16
17	2	3.75	4.25	a	{"a": 2}	2500-01-01 19:00:00+00	17 days 00:00:17
18	3	5.00	4.5	A	{"a": 0}	1900-01-01 18:00:00+00	18 days 00:00:18
19	\N	6.25	4.75	it's	{"a": 1}	2020-01-01 19:00:00+00	19 days 00:00:19
20	0	7.50	5	\N	{"a": 2}	2500-01-01 18:00:00+00	20 days 00:00:20
21	1	\N	5.25	a	{"a": 0}	1900-01-01 19:00:00+00	21 days 00:00:21
22	2	1.25	5.5	A	{"a": 1}	2020-01-01 18:00:00+00	22 days 00:00:22
23	3	2.50	5.75	it's	{"a": 2}	2500-01-01 19:00:00+00	23 days 00:00:23
24	\N	3.75	6	\N	{"a": 0}	1900-01-01 18:00:00+00	24 days 00:00:24
25	0	5.00	6.25	a	{"a": 1}	2020-01-01 19:00:00+00	25 days 00:00:25
26	1	6.25	6.5	A	{"a": 2}	2500-01-01 18:00:00+00	26 days 00:00:26
27	2	7.50	6.75	it's	{"a": 0}	1900-01-01 19:00:00+00	27 days 00:00:27
28	3	\N	7	\N	{"a": 1}	2020-01-01 18:00:00+00	28 days 00:00:28
29	\N	1.25	7.25	a	{"a": 2}	2500-01-01 19:00:00+00	29 days 00:00:29
30	0	2.50	7.5	A	{"a": 0}	1900-01-01 18:00:00+00	30 days 00:00:30
\.

COPY plain.heard (id) FROM stdin;
0
6
12
18
24
\.

COPY plain.jobs (id) FROM stdin;
1
2
3
4
5
6
7
8
9
10
11
12
13
14
15
16
17
18
19
20
21
22
23
24
25
26
27
28
29
30
\.

COPY plain.levels (id, price) FROM stdin;
1	100
1	101
1	200
2	100
2	101
2	200
3	100
3	101
3	200
4	100
4	101
4	200
5	100
5	101
5	200
6	100
6	101
6	200
7	100
7	101
7	200
8	100
8	101
8	200
9	100
9	101
9	200
10	100
10	101
10	200
11	100
11	101
11	200
12	100
12	101
12	200
13	100
13	101
13	200
14	100
14	101
14	200
15	100
15	101
15	200
16	100
16	101
16	200
17	100
17	101
17	200
18	100
18	101
18	200
19	100
19	101
19	200
20	100
20	101
20	200
21	100
21	101
21	200
22	100
22	101
22	200
23	100
23	101
23	200
24	100
24	101
24	200
25	100
25	101
25	200
26	100
26	101
26	200
27	100
27	101
27	200
28	100
28	101
28	200
29	100
29	101
29	200
30	100
30	101
30	200
\.

COPY plain.paused_logged (id) FROM stdin;
1
2
3
4
5
6
7
8
9
10
11
12
13
14
15
16
17
18
19
20
21
22
23
24
25
26
27
28
29
30
\.

COPY plain.paused_unlogged (id) FROM stdin;
1
2
3
4
5
6
7
8
9
10
11
12
13
14
15
16
17
18
19
20
21
22
23
24
25
26
27
28
29
30
\.

COPY plain.relayed (id, w) FROM stdin;
\.

COPY plain.ticks (id, price) FROM stdin;
1	100
1	101
1	200
2	100
2	101
2	200
3	100
3	101
3	200
4	100
4	101
4	200
5	100
5	101
5	200
6	100
6	101
6	200
7	100
7	101
7	200
8	100
8	101
8	200
9	100
9	101
9	200
10	100
10	101
10	200
11	100
11	101
11	200
12	100
12	101
12	200
13	100
13	101
13	200
14	100
14	101
14	200
15	100
15	101
15	200
16	100
16	101
16	200
17	100
17	101
17	200
18	100
18	101
18	200
19	100
19	101
19	200
20	100
20	101
20	200
21	100
21	101
21	200
22	100
22	101
22	200
23	100
23	101
23	200
24	100
24	101
24	200
25	100
25	101
25	200
26	100
26	101
26	200
27	100
27	101
27	200
28	100
28	101
28	200
29	100
29	101
29	200
30	100
30	101
30	200
\.

COPY plain.unread (id) FROM stdin;
1
2
3
4
5
6
7
8
9
10
11
12
13
14
15
16
17
18
19
20
21
22
23
24
25
26
27
28
29
30
\.

COPY public.accepted (id) FROM stdin;
1
2
3
4
6
7
8
9
11
12
13
14
16
17
18
19
21
22
23
24
26
27
28
29
\.

COPY public.asks (id, k, bids_before) FROM stdin;
\.

COPY public.audited (id) FROM stdin;
1
2
3
4
5
6
7
8
9
10
11
12
13
14
15
16
17
18
\.

COPY public.balances (k, total) FROM stdin;
0	165
1	145
2	155
\.

COPY public.bids (id, k, asks_before) FROM stdin;
\.

COPY public.booked (id) FROM stdin;
\.

COPY public.events (id, k, n, x, t, doc, at, span) FROM stdin;
\.

COPY public.heard (id) FROM stdin;
\.

COPY public.horizon (retain) FROM stdin;
99 years
\.

COPY public.jobs (id) FROM stdin;
\.

COPY public.levels (id, price) FROM stdin;
\.

COPY public.margin (extra) FROM stdin;
0
\.

COPY public.matches (ask, bid) FROM stdin;
12	1
13	2
14	3
15	4
16	5
17	6
18	7
19	8
20	9
21	10
22	11
23	12
24	13
25	14
26	15
27	16
28	17
29	18
30	19
\.

COPY public.names (k, name) FROM stdin;
0	none
1	one
2	\N
\.

COPY public.paused_logged (id) FROM stdin;
19
20
21
22
23
24
25
26
27
28
29
30
\.

COPY public.paused_unlogged (id) FROM stdin;
19
20
21
22
23
24
25
26
27
28
29
30
\.

COPY public.relayed (id, w) FROM stdin;
\.

COPY public.sent (last_id) FROM stdin;
30
\.

COPY public.ticks (id, price) FROM stdin;
\.

COPY public.unread (id) FROM stdin;
1
2
3
4
5
6
7
8
9
10
11
12
13
14
15
16
17
18
19
20
21
22
23
24
25
26
27
28
29
30
\.

SELECT pg_catalog.setval('dsqos.dead_letter_id', 24, true);

SELECT pg_catalog.setval('dsqos.query_id', 43, true);

ALTER TABLE ONLY public.balances
    ADD CONSTRAINT balances_pkey PRIMARY KEY (k);

ALTER TABLE ONLY public.names
    ADD CONSTRAINT names_pkey PRIMARY KEY (k);

CREATE INDEX query_10_results_key ON dsqos_store.query_10_results USING btree (key_1, part);

CREATE INDEX query_11_results_due ON dsqos_store.query_11_results USING btree (slot);

CREATE INDEX query_11_results_key ON dsqos_store.query_11_results USING btree (key_1, part, slot);

CREATE INDEX query_12_results_due ON dsqos_store.query_12_results USING btree (slot);

CREATE INDEX query_12_results_key ON dsqos_store.query_12_results USING btree (key_1, part, slot);

CREATE INDEX query_13_results_key ON dsqos_store.query_13_results USING btree (part);

CREATE INDEX query_14_results_due ON dsqos_store.query_14_results USING btree (slot);

CREATE INDEX query_14_results_key ON dsqos_store.query_14_results USING btree (part, slot);

CREATE INDEX query_15_results_due ON dsqos_store.query_15_results USING btree (slot);

CREATE INDEX query_15_results_key ON dsqos_store.query_15_results USING btree (part, slot);

CREATE INDEX query_16_results_key ON dsqos_store.query_16_results USING btree (key_1, part, ((((dsqos.value_hash(argument_3) + dsqos.value_hash(argument_5)) + dsqos.value_hash(argument_7)) + dsqos.value_hash(argument_8))));

CREATE INDEX query_17_results_due ON dsqos_store.query_17_results USING btree (slot);

CREATE INDEX query_17_results_key ON dsqos_store.query_17_results USING btree (key_1, part, slot, ((((dsqos.value_hash(argument_3) + dsqos.value_hash(argument_5)) + dsqos.value_hash(argument_7)) + dsqos.value_hash(argument_8))));

CREATE INDEX query_18_results_due ON dsqos_store.query_18_results USING btree (slot);

CREATE INDEX query_18_results_key ON dsqos_store.query_18_results USING btree (key_1, part, slot, ((((dsqos.value_hash(argument_3) + dsqos.value_hash(argument_5)) + dsqos.value_hash(argument_7)) + dsqos.value_hash(argument_8))));

CREATE INDEX query_19_results_key ON dsqos_store.query_19_results USING btree (dsqos.value_hash(key_1), dsqos.value_hash(key_2), part);

CREATE INDEX query_19_results_key_1 ON dsqos_store.query_19_results USING spgist (key_1);

CREATE INDEX query_19_results_key_2 ON dsqos_store.query_19_results USING hash (key_2);

CREATE INDEX query_20_results_key ON dsqos_store.query_20_results USING btree (part, dsqos.value_hash(argument_2));

CREATE INDEX query_21_results_key ON dsqos_store.query_21_results USING btree (key_1, part);

CREATE INDEX query_22_results_key ON dsqos_store.query_22_results USING btree (key_1, part);

CREATE INDEX query_23_results_due ON dsqos_store.query_23_results USING btree (touched);

CREATE INDEX query_24_results_due ON dsqos_store.query_24_results USING btree (touched);

CREATE INDEX query_24_results_key ON dsqos_store.query_24_results USING btree (key_1, part);

CREATE INDEX query_25_results_due ON dsqos_store.query_25_results USING btree (key_1);

CREATE INDEX query_25_results_key ON dsqos_store.query_25_results USING btree (key_1, part);

CREATE INDEX query_26_results_due ON dsqos_store.query_26_results USING btree (value_2);

CREATE INDEX query_27_results_key ON dsqos_store.query_27_results USING btree (key_1, part);

CREATE INDEX query_28_window_0_0_key_0 ON dsqos_store.query_28_window_0_0 USING btree (dsqos.key_hash(value_1), arrival_time);

CREATE INDEX query_28_window_0_0_position ON dsqos_store.query_28_window_0_0 USING btree ("position");

CREATE INDEX query_28_window_1_1_key_0 ON dsqos_store.query_28_window_1_1 USING btree (dsqos.key_hash(value_2), arrival_time);

CREATE INDEX query_28_window_1_1_position ON dsqos_store.query_28_window_1_1 USING btree ("position");

CREATE INDEX query_29_results_key ON dsqos_store.query_29_results USING btree (key_1, part);

CREATE INDEX query_29_window_0_0_key_0 ON dsqos_store.query_29_window_0_0 USING btree (dsqos.key_hash(value_3), arrival_time);

CREATE INDEX query_29_window_0_0_key_1 ON dsqos_store.query_29_window_0_0 USING btree (dsqos.key_hash(value_4), arrival_time);

CREATE INDEX query_29_window_0_0_position ON dsqos_store.query_29_window_0_0 USING btree ("position");

CREATE INDEX query_29_window_1_1_key_0 ON dsqos_store.query_29_window_1_1 USING btree (dsqos.key_hash(value_1), arrival_time);

CREATE INDEX query_29_window_1_1_position ON dsqos_store.query_29_window_1_1 USING btree ("position");

CREATE INDEX query_29_window_2_2_key_0 ON dsqos_store.query_29_window_2_2 USING btree (dsqos.key_hash(value_1), arrival_time);

CREATE INDEX query_29_window_2_2_position ON dsqos_store.query_29_window_2_2 USING btree ("position");

CREATE INDEX query_2_results_due ON dsqos_store.query_2_results USING btree (slot);

CREATE INDEX query_30_window_0_0_key_0 ON dsqos_store.query_30_window_0_0 USING btree (dsqos.key_hash(value_1), arrival_time);

CREATE INDEX query_30_window_0_0_position ON dsqos_store.query_30_window_0_0 USING btree ("position");

CREATE INDEX query_30_window_1_0_key_0 ON dsqos_store.query_30_window_1_0 USING btree (dsqos.key_hash(value_3), arrival_time);

CREATE INDEX query_30_window_1_0_position ON dsqos_store.query_30_window_1_0 USING btree ("position");

CREATE INDEX query_31_results_key ON dsqos_store.query_31_results USING btree (key_1, part);

CREATE INDEX query_31_window_0_0_key_0 ON dsqos_store.query_31_window_0_0 USING btree (dsqos.key_hash(value_2), "position");

CREATE INDEX query_31_window_0_0_position ON dsqos_store.query_31_window_0_0 USING btree ("position");

CREATE INDEX query_31_window_1_1_key_0 ON dsqos_store.query_31_window_1_1 USING btree (dsqos.key_hash(value_2), "position");

CREATE INDEX query_31_window_1_1_position ON dsqos_store.query_31_window_1_1 USING btree ("position");

CREATE INDEX query_31_window_order_0_arrival ON dsqos_store.query_31_window_order_0 USING btree (arrival_time, "position");

CREATE INDEX query_31_window_order_0_position ON dsqos_store.query_31_window_order_0 USING btree ("position");

CREATE INDEX query_31_window_order_1_arrival ON dsqos_store.query_31_window_order_1 USING btree (arrival_time, "position");

CREATE INDEX query_31_window_order_1_position ON dsqos_store.query_31_window_order_1 USING btree ("position");

CREATE INDEX query_32_window_0_0_key_0 ON dsqos_store.query_32_window_0_0 USING btree (dsqos.key_hash(value_1), arrival_time);

CREATE INDEX query_32_window_0_0_position ON dsqos_store.query_32_window_0_0 USING btree ("position");

CREATE INDEX query_32_window_1_1_key_0 ON dsqos_store.query_32_window_1_1 USING btree (dsqos.key_hash(value_2), arrival_time);

CREATE INDEX query_32_window_1_1_position ON dsqos_store.query_32_window_1_1 USING btree ("position");

CREATE INDEX query_35_results_key ON dsqos_store.query_35_results USING btree (part);

CREATE INDEX query_37_results_key ON dsqos_store.query_37_results USING btree (key_1, part);

CREATE INDEX query_38_results_key ON dsqos_store.query_38_results USING btree (key_1, part);

CREATE INDEX query_3_results_due ON dsqos_store.query_3_results USING btree (slot);

CREATE INDEX query_43_results_key ON dsqos_store.query_43_results USING btree (part);

CREATE INDEX query_4_results_key ON dsqos_store.query_4_results USING btree (key_1, dsqos.value_hash(key_2), part);

CREATE INDEX query_4_results_key_2 ON dsqos_store.query_4_results USING hash (key_2);

CREATE INDEX query_5_results_due ON dsqos_store.query_5_results USING btree (slot);

CREATE INDEX query_5_results_key ON dsqos_store.query_5_results USING btree (key_1, dsqos.value_hash(key_2), part, slot);

CREATE INDEX query_5_results_key_2 ON dsqos_store.query_5_results USING hash (key_2);

CREATE INDEX query_6_results_due ON dsqos_store.query_6_results USING btree (slot);

CREATE INDEX query_6_results_key ON dsqos_store.query_6_results USING btree (key_1, dsqos.value_hash(key_2), part, slot);

CREATE INDEX query_6_results_key_2 ON dsqos_store.query_6_results USING hash (key_2);

CREATE INDEX query_7_results_key ON dsqos_store.query_7_results USING btree (key_1, part);

CREATE INDEX query_8_results_due ON dsqos_store.query_8_results USING btree (slot);

CREATE INDEX query_8_results_key ON dsqos_store.query_8_results USING btree (key_1, part, slot);

CREATE INDEX query_9_results_due ON dsqos_store.query_9_results USING btree (slot);

CREATE INDEX query_9_results_key ON dsqos_store.query_9_results USING btree (key_1, part, slot);

CREATE INDEX asks_dsqos ON public.asks USING dsqos ((true));

CREATE INDEX bids_dsqos ON public.bids USING dsqos ((true));

CREATE INDEX booked_dsqos ON public.booked USING dsqos ((true));

CREATE INDEX events_dsqos ON public.events USING dsqos ((true));

CREATE INDEX heard_dsqos ON public.heard USING dsqos ((true));

CREATE INDEX jobs_dsqos ON public.jobs USING dsqos ((true));

CREATE INDEX levels_dsqos ON public.levels USING dsqos ((true));

CREATE INDEX paused_logged_dsqos ON public.paused_logged USING dsqos ((true));

CREATE INDEX paused_unlogged_dsqos ON public.paused_unlogged USING dsqos ((true));

CREATE INDEX relayed_dsqos ON public.relayed USING dsqos ((true));

CREATE INDEX ticks_dsqos ON public.ticks USING dsqos ((true));

CREATE INDEX unread_dsqos ON public.unread USING dsqos ((true));

CREATE TRIGGER dsqos_rows_changed AFTER DELETE OR UPDATE ON public.asks FOR EACH STATEMENT EXECUTE FUNCTION dsqos.rows_changed();

ALTER TABLE public.asks ENABLE ALWAYS TRIGGER dsqos_rows_changed;

CREATE TRIGGER dsqos_rows_changed AFTER DELETE OR UPDATE ON public.bids FOR EACH STATEMENT EXECUTE FUNCTION dsqos.rows_changed();

ALTER TABLE public.bids ENABLE ALWAYS TRIGGER dsqos_rows_changed;

CREATE TRIGGER dsqos_rows_changed AFTER DELETE OR UPDATE ON public.booked FOR EACH STATEMENT EXECUTE FUNCTION dsqos.rows_changed();

ALTER TABLE public.booked ENABLE ALWAYS TRIGGER dsqos_rows_changed;

CREATE TRIGGER dsqos_rows_changed AFTER DELETE OR UPDATE ON public.events FOR EACH STATEMENT EXECUTE FUNCTION dsqos.rows_changed();

ALTER TABLE public.events ENABLE ALWAYS TRIGGER dsqos_rows_changed;

CREATE TRIGGER dsqos_rows_changed AFTER DELETE OR UPDATE ON public.heard FOR EACH STATEMENT EXECUTE FUNCTION dsqos.rows_changed();

ALTER TABLE public.heard ENABLE ALWAYS TRIGGER dsqos_rows_changed;

CREATE TRIGGER dsqos_rows_changed AFTER DELETE OR UPDATE ON public.jobs FOR EACH STATEMENT EXECUTE FUNCTION dsqos.rows_changed();

ALTER TABLE public.jobs ENABLE ALWAYS TRIGGER dsqos_rows_changed;

CREATE TRIGGER dsqos_rows_changed AFTER DELETE OR UPDATE ON public.levels FOR EACH STATEMENT EXECUTE FUNCTION dsqos.rows_changed();

ALTER TABLE public.levels ENABLE ALWAYS TRIGGER dsqos_rows_changed;

CREATE TRIGGER dsqos_rows_changed AFTER DELETE OR UPDATE ON public.paused_logged FOR EACH STATEMENT EXECUTE FUNCTION dsqos.rows_changed();

ALTER TABLE public.paused_logged ENABLE ALWAYS TRIGGER dsqos_rows_changed;

CREATE TRIGGER dsqos_rows_changed AFTER DELETE OR UPDATE ON public.paused_unlogged FOR EACH STATEMENT EXECUTE FUNCTION dsqos.rows_changed();

ALTER TABLE public.paused_unlogged ENABLE ALWAYS TRIGGER dsqos_rows_changed;

CREATE TRIGGER dsqos_rows_changed AFTER DELETE OR UPDATE ON public.relayed FOR EACH STATEMENT EXECUTE FUNCTION dsqos.rows_changed();

ALTER TABLE public.relayed ENABLE ALWAYS TRIGGER dsqos_rows_changed;

CREATE TRIGGER dsqos_rows_changed AFTER DELETE OR UPDATE ON public.ticks FOR EACH STATEMENT EXECUTE FUNCTION dsqos.rows_changed();

ALTER TABLE public.ticks ENABLE ALWAYS TRIGGER dsqos_rows_changed;

CREATE TRIGGER dsqos_rows_changed AFTER DELETE OR UPDATE ON public.unread FOR EACH STATEMENT EXECUTE FUNCTION dsqos.rows_changed();

ALTER TABLE public.unread ENABLE ALWAYS TRIGGER dsqos_rows_changed;

GRANT CREATE ON SCHEMA public TO analyst;

GRANT USAGE ON SCHEMA dsqos TO analyst;

GRANT USAGE ON SCHEMA watch TO analyst;

GRANT ALL ON FUNCTION dsqos.reserve(stream regclass, rate double precision, jitter interval, paced boolean, OUT granted boolean, OUT cpu_share double precision, OUT period interval, OUT batch_rows bigint, OUT buffer_rows bigint, OUT delay_bound interval, OUT offered_rate double precision, OUT reason text) TO analyst;

GRANT SELECT ON TABLE public.jobs TO analyst;

GRANT SELECT ON TABLE watch.dsqos_dead_letters TO analyst;

GRANT SELECT ON TABLE watch.dsqos_queries TO analyst;

GRANT SELECT ON TABLE watch.dsqos_stats_queries TO analyst;

GRANT SELECT ON TABLE watch.dsqos_stats_reservations TO analyst;

GRANT SELECT ON TABLE watch.dsqos_streams TO analyst;

GRANT SELECT ON TABLE watch.dsqos_stats TO analyst;

GRANT SELECT ON TABLE watch.dsqos_stats_controller TO analyst;

GRANT SELECT ON TABLE watch.dsqos_stats_events TO analyst;

GRANT SELECT ON TABLE watch.dsqos_stats_history TO analyst;

GRANT SELECT ON TABLE watch.health TO analyst;

--
-- PostgreSQL database dump complete
--

