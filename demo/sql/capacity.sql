-- Prints the clicks a second that the worker can process: its best rate of draining a backlog.

CREATE PROCEDURE pg_temp.measure(INOUT capacity int DEFAULT 0) LANGUAGE plpgsql AS $$
DECLARE
  row_count int := 2000;
  started timestamptz;
BEGIN
  FOR attempt IN 1..4 LOOP
    PERFORM dsqos.pause('clicks');
    COMMIT;
    INSERT INTO clicks SELECT generate_series(1, row_count);
    COMMIT;
    PERFORM dsqos.resume('clicks');
    started := clock_timestamp();
    COMMIT;
    PERFORM dsqos.flush('clicks');
    capacity := greatest(capacity, row_count / extract(epoch FROM clock_timestamp() - started));
    row_count := capacity;
  END LOOP;
END$$;

CALL pg_temp.measure();
