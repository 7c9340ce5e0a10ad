-- One line of the live display.  Takes :second and :capacity.

SELECT format('%4s s %6s %5s%% %9s %8s ms %8s ms  %s', :second,
              round((c.rows_per_s / :capacity)::numeric, 1) || 'x',
              round(100 * c.shed_factor::numeric), c.backlog,
              round(coalesce(extract(epoch FROM p.oldest_waiting), 0) * 1000), round(wait_s * 1000),
              repeat(CASE WHEN c.oldest_waiting > c.deadline THEN '!' ELSE '=' END,
                     least(ceil(wait_s * 4), 24)::int))
FROM dsqos_stats c, dsqos_stats p, coalesce(extract(epoch FROM c.oldest_waiting), 0) wait_s
WHERE c.stream = 'clicks'::regclass AND p.stream = 'payments'::regclass;
