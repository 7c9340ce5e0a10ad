-- Keeps the figures of the run that just ended.  Takes :run and :clicks_sent.

INSERT INTO figures
SELECT :'run', stream::text, f.*
FROM dsqos_stats,
     (SELECT sum(clicks)::numeric AS estimate, sum(errors) AS errors FROM segment_clicks) e,
     LATERAL (VALUES
       (1, 'rows sent', arrived::text),
       (2, 'late', round(100.0 * missed / nullif(processed + expired, 0), 1) || '%'),
       (3, 'shed', round(100.0 * shed / nullif(arrived, 0), 1) || '%'),
       (4, 'median latency', round(latency_p50_ms::numeric) || ' ms'),
       (5, '99th percentile', round(latency_p99_ms::numeric) || ' ms'),
       (6, 'deadline', round(1000 * extract(epoch FROM deadline)) || ' ms'),
       (7, 'error of the weighted total', CASE WHEN max_loss > 0 THEN
             round(100 * abs(estimate / nullif(:clicks_sent, 0) - 1), 2) || '%' END),
       (8, 'errors that arrived', CASE WHEN max_loss > 0 THEN
             errors || ' of ' || (SELECT last_value / 100 FROM click_number) END)
     ) f (position, figure, value)
WHERE value IS NOT NULL;
