
-- Health

CREATE FUNCTION dsqos.worker_states()
RETURNS TABLE (worker integer, running boolean, no_slot boolean, preloaded boolean)
LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_worker_states';
COMMENT ON FUNCTION dsqos.worker_states IS 'Internal: whether each worker runs, for dsqos.health().';

-- Each check is a list of findings, and is ok when it has none.
CREATE FUNCTION dsqos.health() RETURNS TABLE (name text, ok boolean, detail text, hint text)
LANGUAGE sql SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
WITH streams AS MATERIALIZED (
    SELECT t.*, s.max_backlog, s.channel
    FROM dsqos.stream_stats() t JOIN dsqos_streams s USING (stream)
), workers AS MATERIALIZED (
    SELECT * FROM dsqos.worker_states() WHERE (SELECT count(*) FROM streams) >= 0
), checks (place, name, hint) AS (VALUES
    (1, 'worker', 'Call dsqos.start(), and read the server log if the worker does not stay.'),
    (2, 'worker_slots', 'Raise max_worker_processes and restart the server, or lower dsqos.workers.'),
    (3, 'preloaded', 'Add dsqos to shared_preload_libraries, or call dsqos.start() after each restart.'),
    (4, 'failed_queries', 'Mend the query, then call dsqos.retry().'),
    (5, 'dead_letters', 'Read dsqos_dead_letters, then call dsqos.retry() or dsqos.discard().'),
    (6, 'full_streams', 'Resume or unblock the stream, allow a max_loss, or raise its max_backlog.'),
    (7, 'unread_streams', 'Create a view or an action on the stream, or drop it.'),
    (8, 'blocked_streams', 'End the transaction that holds the lock, or mend the query. dsqos_stats_queries has its last error.'),
    (9, 'cancellation', 'Stop the query''s functions from catching query_canceled, or drop the query.'),
    (10, 'old_snapshot', 'End the oldest transaction. A prepared transaction or a replication slot can also hold a snapshot.'),
    (11, 'arrival_index', 'Call dsqos.attach_stream(stream, if_not_exists => true) to put it back.')
), findings (name, detail) AS (
    SELECT 'worker', format('worker %s is not running', worker) FROM workers
    WHERE NOT running AND NOT pg_is_in_recovery() AND EXISTS (SELECT FROM streams)
    UNION ALL
    SELECT 'worker_slots', format('max_worker_processes has no free slot for worker %s', worker)
    FROM workers WHERE no_slot
    UNION ALL
    SELECT 'preloaded', 'dsqos is not preloaded, so after a restart nothing runs or listens until a stream is used'
    FROM workers WHERE worker = 0 AND NOT preloaded
    UNION ALL
    SELECT CASE state WHEN 'failed' THEN 'failed_queries' ELSE 'dead_letters' END,
           format('query %s has %s dead letters: %s', q.name, dead_letters, last_error)
    FROM dsqos.query_stats() q WHERE state = 'failed' OR dead_letters > 0
    UNION ALL
    SELECT 'dead_letters', format('stream %s is held: %s', stream, cause) FROM streams
    WHERE state = 'held' AND cause <> 'no query reads it'
    UNION ALL
    SELECT 'full_streams', format('stream %s is full, with %s rows waiting', stream, backlog)
    FROM streams WHERE backlog >= max_backlog
    UNION ALL
    SELECT 'unread_streams', format('stream %s has no query, and %s rows are waiting', stream, backlog)
    FROM streams WHERE cause = 'no query reads it' AND backlog > 0
    UNION ALL
    SELECT 'blocked_streams', format('stream %s is blocked: %s', stream, cause)
    FROM streams WHERE state = 'blocked'
    UNION ALL
    SELECT 'blocked_streams',
           format('process %s has restored streams, which wait until it disconnects or calls dsqos.start()', pid)
    FROM pg_locks JOIN pg_database d ON d.oid = database
    WHERE locktype = 'advisory' AND objsubid = 23811 AND mode = 'RowExclusiveLock'
      AND datname = current_database() AND pid <> pg_backend_pid()
    UNION ALL
    SELECT 'cancellation', format('a query on stream %s ignores cancellation', stream)
    FROM streams WHERE ignored_cancel
    UNION ALL
    SELECT 'old_snapshot',
           format('an old snapshot keeps %s of stream %s from being reused',
                  pg_size_pretty(dead_pages * current_setting('block_size')::bigint), stream)
           || coalesce((SELECT format(' (the oldest session is process %s)', pid)
                        FROM pg_stat_activity
                        WHERE datname = current_database() AND pid <> pg_backend_pid()
                          AND coalesce(backend_xmin, backend_xid) IS NOT NULL
                        ORDER BY greatest(age(backend_xmin), age(backend_xid)) DESC LIMIT 1), '')
    FROM streams WHERE snapshot_held > '2 s'
    UNION ALL
    SELECT 'arrival_index', format('stream %s has lost its dsqos index, so its rows are found late', stream)
    FROM streams WHERE stream::oid NOT IN (
        SELECT indrelid FROM pg_index JOIN pg_class c ON c.oid = indexrelid
        JOIN pg_am a ON a.oid = c.relam WHERE amname = 'dsqos')
)
SELECT c.name, count(f.detail) = 0,
       array_to_string((array_agg(f.detail ORDER BY f.detail))[:10], '; ')
           || CASE WHEN count(f.detail) > 10 THEN format('; and %s more', count(f.detail) - 10)
                   WHEN count(f.detail) > 0 THEN '' END,
       CASE WHEN count(f.detail) > 0 THEN c.hint END
FROM checks c LEFT JOIN findings f ON f.name = c.name
GROUP BY c.place, c.name, c.hint ORDER BY c.place;
END;
COMMENT ON FUNCTION dsqos.health IS 'A row for each check: what is wrong, and what to do about it.';
