-- The two runs side by side.

SELECT CASE position WHEN 1 THEN stream END AS stream, figure,
       lpad(max(value) FILTER (WHERE run = 'off'), 14) AS "controller off",
       lpad(max(value) FILTER (WHERE run = 'on'), 14) AS "controller on"
FROM figures f
GROUP BY f.stream, position, figure
ORDER BY f.stream, position;
