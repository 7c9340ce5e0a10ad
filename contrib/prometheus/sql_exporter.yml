# dsqos's statistics for prometheus-sql-exporter.  See docs/prometheus.md.
#
# A query gives the metric sql_NAME, with a series for each of its values, told
# apart by the label "col".  The exporter has no use for NULL, so that is NaN here.
jobs:
  - name: dsqos
    interval: 10s
    connections:
      # One line for each database.  Without a host, PGHOST says where the server is.
      - postgres://prometheus@/postgres?sslmode=disable
    queries:
      - name: dsqos_rows
        help: Rows of a stream since its counters were reset, by what became of them.
        labels: [stream]
        values: [arrived, processed, filtered, shed, expired, removed, missed, failed, rejected,
                 future_rows]
        allow_zero_rows: true
        query: >
          SELECT stream::text, arrived, processed, filtered, shed, expired, removed,
                 missed, failed, rejected, future_rows
          FROM dsqos_stats

      - name: dsqos_stream
        help: The present state of a stream, and its limits.
        labels: [stream]
        values: [backlog, oldest_waiting_seconds, shed_factor, max_loss, frequency,
                 deadline_seconds, latency_p50_seconds, latency_p99_seconds, latency_max_seconds,
                 watermark_lag_seconds, watermark_stalled]
        allow_zero_rows: true
        query: >
          SELECT stream::text, backlog, shed_factor, max_loss, frequency,
                 coalesce(extract(epoch FROM oldest_waiting), 0) AS oldest_waiting_seconds,
                 extract(epoch FROM deadline) AS deadline_seconds,
                 coalesce(latency_p50_ms / 1000, 'NaN') AS latency_p50_seconds,
                 coalesce(latency_p99_ms / 1000, 'NaN') AS latency_p99_seconds,
                 coalesce(latency_max_ms / 1000, 'NaN') AS latency_max_seconds,
                 coalesce(extract(epoch FROM now()) - extract(epoch FROM watermark), 'NaN')
                     AS watermark_lag_seconds,
                 (stall_cause IS NOT NULL)::int AS watermark_stalled
          FROM dsqos_stats

      - name: dsqos_query
        help: The work and the failures of a query.
        labels: [query]
        values: [batches, rows_in, rows_out, errors, dead_letters, failed, stragglers]
        allow_zero_rows: true
        query: >
          SELECT name::text AS query, batches, rows_in, rows_out, errors, dead_letters, stragglers,
                 (state = 'failed')::int AS failed
          FROM dsqos_stats_queries

      - name: dsqos_worker
        help: The load on a worker in its last control period.
        labels: [worker]
        values: [utilization, requested_utilization, miss_ratio, shed_factor]
        allow_zero_rows: true
        query: >
          SELECT worker::text, utilization, requested_utilization, miss_ratio, shed_factor
          FROM dsqos_stats_controller
          WHERE pid IS NOT NULL

      - name: dsqos_database
        help: The streams and live workers of a database, and when they were counted.
        values: [streams, workers, sampled_at_seconds]
        query: >
          SELECT (SELECT count(*) FROM dsqos_stats) AS streams,
                 (SELECT count(*) FROM dsqos_stats_controller JOIN pg_stat_activity USING (pid)) AS workers,
                 extract(epoch FROM now()) AS sampled_at_seconds
