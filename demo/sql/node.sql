-- One node of a cluster: a stream and a view, as on a single server.

CREATE EXTENSION dsqos;

SELECT dsqos.create_stream('requests', 'client int, status int, bytes int');

-- Sums, counts and extremes merge across nodes.  An average does not, so keep its parts.
SELECT dsqos.create_view('traffic', $$
  SELECT status, count(*) AS requests, sum(bytes) AS bytes, max(bytes) AS largest
  FROM requests GROUP BY status$$);

-- A regclass means nothing on another server, so the coordinator reads the stream's name.
CREATE VIEW stream_stats AS
SELECT stream::text, arrived, processed, filtered, shed, expired, removed, missed, backlog, latency_p99_ms
FROM dsqos_stats;
