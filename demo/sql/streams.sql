-- The demo's two streams, made afresh.

SET client_min_messages = warning;

SELECT dsqos.drop_stream(stream, cascade => true) FROM dsqos_streams;
DROP TABLE IF EXISTS alerts;

-- Alerts are cheap and urgent, and none may be lost.
CREATE TABLE alerts (id bigint, amount int);
SELECT dsqos.create_stream('payments', 'id bigint, amount int', deadline => '250 ms');
SELECT dsqos.create_action('flag_large',
  'INSERT INTO alerts SELECT id, amount FROM payments WHERE amount > 990');

-- Analytics are costly, and a sample will do.  The hash stands in for real work on each row.
SELECT dsqos.create_stream('clicks', 'visitor int', deadline => '500 ms', max_loss => 0.95);
SELECT dsqos.create_view('segment_clicks', $$
  SELECT left(md5(repeat(lpad(visitor::text, 8), 2500)), 1) AS segment,
         sum(dsqos.weight()) AS clicks
  FROM clicks GROUP BY 1$$);
