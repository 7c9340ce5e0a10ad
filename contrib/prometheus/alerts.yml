# Alerts on the metrics of sql_exporter.yml.  See docs/prometheus.md.
groups:
  - name: dsqos
    rules:
      - alert: DsqosRowsLate
        expr: >
          rate(sql_dsqos_rows{col="missed"}[5m])
          / ignoring (col) sum without (col) (rate(sql_dsqos_rows{col=~"processed|expired"}[5m]))
          > 0.02
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value | humanizePercentage }} of the rows of {{ $labels.stream }} miss their deadline."

      - alert: DsqosShedding
        expr: >
          rate(sql_dsqos_rows{col="shed"}[5m])
          / ignoring (col) rate(sql_dsqos_rows{col="arrived"}[5m])
          > 0.1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value | humanizePercentage }} of the rows of {{ $labels.stream }} are shed."

      - alert: DsqosDeadLetters
        expr: sql_dsqos_query{col="dead_letters"} > 0
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.query }} has {{ $value }} dead letters."

      - alert: DsqosQueryFailed
        expr: sql_dsqos_query{col="failed"} == 1
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.query }} has failed."

      - alert: DsqosWatermarkStalled
        expr: sql_dsqos_stream{col="watermark_stalled"} == 1
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "The watermark of {{ $labels.stream }} has stalled, so nothing closes."

      - alert: DsqosFutureRows
        expr: increase(sql_dsqos_rows{col="future_rows"}[10m]) > 0
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.stream }} has had rows dated far ahead."

      - alert: DsqosStragglers
        expr: increase(sql_dsqos_query{col="stragglers"}[10m]) > 0
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.query }} has left out rows that came too late."

      - alert: DsqosWorkerDown
        expr: >
          sql_dsqos_database{col="workers"} == 0
          and ignoring (col) sql_dsqos_database{col="streams"} > 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.database }} has streams and no worker."

      # The exporter repeats its last values when it cannot reach the server.
      - alert: DsqosMetricsStale
        expr: >
          time() - sql_dsqos_database{col="sampled_at_seconds"} > 120
          or absent(sql_dsqos_database{col="sampled_at_seconds"})
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "The statistics of dsqos are not being read."
