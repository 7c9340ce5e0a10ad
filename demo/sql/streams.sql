-- The demo's two streams, made afresh.

SET client_min_messages = warning;

SELECT dsqos.drop_stream(stream, cascade => true) FROM dsqos_streams;
DROP TABLE IF EXISTS alerts;
DROP SEQUENCE IF EXISTS click_number;

-- Alerts are cheap and urgent, and none may be lost.
CREATE TABLE alerts (id bigint, amount int);
SELECT dsqos.create_stream('payments', 'id bigint, amount int', deadline => '250 ms');
SELECT dsqos.create_action('flag_large',
  'INSERT INTO alerts SELECT id, amount FROM payments WHERE amount > 990');

-- Analytics are costly, and a sample will do, except of the errors: every hundredth click.
CREATE UNLOGGED SEQUENCE click_number;
SELECT dsqos.create_stream('clicks',
  $$visitor int, is_error boolean DEFAULT nextval('click_number') % 100 = 0$$,
  deadline => '500 ms', max_loss => 0.95, keep_if => 'is_error');

-- The hash stands in for real work on each row.
SELECT dsqos.create_view('segment_clicks', $$
  SELECT left(md5(repeat(lpad(visitor::text, 8), 2500)), 1) AS segment,
         sum(dsqos.weight()) AS clicks, count(*) FILTER (WHERE is_error) AS errors
  FROM clicks GROUP BY 1$$);
