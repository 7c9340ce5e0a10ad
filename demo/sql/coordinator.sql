-- The coordinator of a cluster.  It stores no rows and does not need dsqos.

CREATE EXTENSION postgres_fdw;

CREATE TABLE requests (client int, status int, bytes int) PARTITION BY HASH (client);

-- Each node adds a foreign table below each of these two.
CREATE TABLE node_traffic (status int, requests bigint, bytes bigint, largest int);
CREATE TABLE node_stats (stream text, arrived bigint, processed bigint, filtered bigint, shed bigint,
                         expired bigint, removed bigint, missed bigint, backlog bigint,
                         latency_p99_ms float8);

CREATE VIEW traffic AS
SELECT status, sum(requests) AS requests, sum(bytes) AS bytes, max(largest) AS largest,
       round(sum(bytes) / sum(requests), 1) AS mean_bytes
FROM node_traffic GROUP BY status;

-- Percentiles do not merge, but the cluster's is no higher than the worst node's.
CREATE VIEW cluster_stats AS
SELECT stream, count(*) AS nodes, sum(arrived) AS arrived, sum(processed) AS processed,
       sum(filtered) AS filtered, sum(shed) AS shed, sum(expired) AS expired,
       sum(removed) AS removed, sum(missed) AS missed, sum(backlog) AS backlog,
       round(max(latency_p99_ms)::numeric, 1) AS worst_p99_ms
FROM node_stats GROUP BY stream;
