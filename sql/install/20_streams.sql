
-- Streams

CREATE FUNCTION dsqos.index_handler(internal) RETURNS index_am_handler
LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_index_handler';
COMMENT ON FUNCTION dsqos.index_handler IS 'Internal: the handler of the index method dsqos.';

CREATE ACCESS METHOD dsqos TYPE INDEX HANDLER dsqos.index_handler;
COMMENT ON ACCESS METHOD dsqos IS 'An index that stores nothing and reports a stream''s new rows.';

CREATE OPERATOR CLASS dsqos.arrivals DEFAULT FOR TYPE boolean USING dsqos AS STORAGE boolean;

CREATE FUNCTION dsqos.rows_changed() RETURNS trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_rows_changed';
COMMENT ON FUNCTION dsqos.rows_changed IS 'Internal: reports that waiting rows were deleted or updated.';

-- An option has the name of its column in dsqos.stream. NULL is the default, or no change.
-- New arguments go last, so that calls by position keep their meaning.

CREATE FUNCTION dsqos.create_stream(
    name text, columns text, logged boolean = false,
    deadline interval = NULL, max_loss float8 = NULL, priority float8 = NULL,
    on_miss text = NULL, channel text = NULL, weight_column text = NULL,
    batch_timeout interval = NULL, max_backlog bigint = NULL, on_full text = NULL,
    update_key text[] = NULL, update_column text = NULL, update_change float8 = NULL,
    update_delta float8 = NULL, update_interval interval = NULL, min_frequency float8 = NULL,
    loss_step float8 = NULL, frequency_step float8 = NULL, step_mode text = NULL,
    if_not_exists boolean = false,
    keep_if text = NULL, fair_key text[] = NULL, size_column text = NULL, shed_key text[] = NULL,
    dedup_key text[] = NULL, dedup_within interval = NULL,
    event_time text = NULL, grace interval = NULL, watermark text = NULL)
RETURNS regclass LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_create_stream';
COMMENT ON FUNCTION dsqos.create_stream IS 'Creates a stream. With logged, waiting rows survive a crash.';

CREATE FUNCTION dsqos.attach_stream(
    relation regclass,
    deadline interval = NULL, max_loss float8 = NULL, priority float8 = NULL,
    on_miss text = NULL, channel text = NULL, weight_column text = NULL,
    batch_timeout interval = NULL, max_backlog bigint = NULL, on_full text = NULL,
    update_key text[] = NULL, update_column text = NULL, update_change float8 = NULL,
    update_delta float8 = NULL, update_interval interval = NULL, min_frequency float8 = NULL,
    loss_step float8 = NULL, frequency_step float8 = NULL, step_mode text = NULL,
    if_not_exists boolean = false,
    keep_if text = NULL, fair_key text[] = NULL, size_column text = NULL, shed_key text[] = NULL,
    dedup_key text[] = NULL, dedup_within interval = NULL,
    event_time text = NULL, grace interval = NULL, watermark text = NULL)
RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_attach_stream';
COMMENT ON FUNCTION dsqos.attach_stream IS 'Makes an existing empty table a stream.';

CREATE FUNCTION dsqos.alter_stream(
    stream regclass,
    deadline interval = NULL, max_loss float8 = NULL, priority float8 = NULL,
    on_miss text = NULL, channel text = NULL, weight_column text = NULL,
    batch_timeout interval = NULL, max_backlog bigint = NULL, on_full text = NULL,
    update_key text[] = NULL, update_column text = NULL, update_change float8 = NULL,
    update_delta float8 = NULL, update_interval interval = NULL, min_frequency float8 = NULL,
    loss_step float8 = NULL, frequency_step float8 = NULL, step_mode text = NULL,
    reset text[] = NULL,
    keep_if text = NULL, fair_key text[] = NULL, size_column text = NULL, shed_key text[] = NULL,
    dedup_key text[] = NULL, dedup_within interval = NULL,
    event_time text = NULL, grace interval = NULL, watermark text = NULL)
RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_alter_stream';
COMMENT ON FUNCTION dsqos.alter_stream IS 'Changes the options given, and restores those named in reset.';

CREATE FUNCTION dsqos.drop_stream(stream regclass, cascade boolean = false, if_exists boolean = false)
RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_drop_stream';
COMMENT ON FUNCTION dsqos.drop_stream(regclass, boolean, boolean) IS
    'Drops a stream; with cascade, its queries too.';

CREATE FUNCTION dsqos.drop_stream(stream text, cascade boolean = false, if_exists boolean = false)
RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_drop_stream_by_name';
COMMENT ON FUNCTION dsqos.drop_stream(text, boolean, boolean) IS
    'Drops a stream by a name that, with if_exists, need not exist.';

CREATE FUNCTION dsqos.pause(stream regclass) RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_pause';
COMMENT ON FUNCTION dsqos.pause IS 'Stops processing a stream. Its rows wait.';

CREATE FUNCTION dsqos.resume(stream regclass) RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_resume';
COMMENT ON FUNCTION dsqos.resume IS 'Starts processing a paused stream again.';

CREATE FUNCTION dsqos.flush(stream regclass = NULL, timeout interval = '1 min') RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_flush';
COMMENT ON FUNCTION dsqos.flush IS
    'Waits until the rows committed so far have been handled, downstream streams included.';

CREATE FUNCTION dsqos.start() RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_start';
COMMENT ON FUNCTION dsqos.start IS 'Starts this database''s workers, and waits until they listen.';

CREATE FUNCTION dsqos.retry(name text) RETURNS bigint
LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_retry';
COMMENT ON FUNCTION dsqos.retry IS
    'Runs a query''s dead letters through it again, and returns how many succeeded.';

CREATE FUNCTION dsqos.discard(stream regclass, query text = NULL) RETURNS bigint
LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_discard';
COMMENT ON FUNCTION dsqos.discard IS 'Deletes a stream''s dead letters, and returns how many.';
