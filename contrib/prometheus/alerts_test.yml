# For "promtool test rules": each alert fires for the sick series and not for the well one.
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'sql_dsqos_rows{stream="sick", col="arrived"}', values: 0+2000x30}
      - {series: 'sql_dsqos_rows{stream="sick", col="shed"}', values: 0+1000x30}
      - {series: 'sql_dsqos_rows{stream="sick", col="processed"}', values: 0+900x30}
      - {series: 'sql_dsqos_rows{stream="sick", col="expired"}', values: 0+100x30}
      - {series: 'sql_dsqos_rows{stream="sick", col="missed"}', values: 0+100x30}
      - {series: 'sql_dsqos_rows{stream="well", col="arrived"}', values: 0+1000x30}
      - {series: 'sql_dsqos_rows{stream="well", col="shed"}', values: 0+50x30}
      - {series: 'sql_dsqos_rows{stream="well", col="processed"}', values: 0+950x30}
      - {series: 'sql_dsqos_rows{stream="well", col="expired"}', values: 0+0x30}
      - {series: 'sql_dsqos_rows{stream="well", col="missed"}', values: 0+10x30}
      - {series: 'sql_dsqos_query{query="sick", col="dead_letters"}', values: 3+0x30}
      - {series: 'sql_dsqos_query{query="sick", col="failed"}', values: 1+0x30}
      - {series: 'sql_dsqos_query{query="well", col="dead_letters"}', values: 0+0x30}
      - {series: 'sql_dsqos_query{query="well", col="failed"}', values: 0+0x30}
      - {series: 'sql_dsqos_stream{stream="sick", col="watermark_stalled"}', values: 1+0x30}
      - {series: 'sql_dsqos_stream{stream="well", col="watermark_stalled"}', values: 0+0x24 1 0+0x5}
      - {series: 'sql_dsqos_rows{stream="sick", col="future_rows"}', values: 0+0x20 1+0x10}
      - {series: 'sql_dsqos_rows{stream="well", col="future_rows"}', values: 0 1+0x29}
      - {series: 'sql_dsqos_query{query="sick", col="stragglers"}', values: 0+0x20 1+0x10}
      - {series: 'sql_dsqos_query{query="well", col="stragglers"}', values: 0 1+0x29}
      - {series: 'sql_dsqos_database{database="sick", col="workers"}', values: 0+0x30}
      - {series: 'sql_dsqos_database{database="sick", col="streams"}', values: 2+0x30}
      - {series: 'sql_dsqos_database{database="sick", col="sampled_at_seconds"}', values: 0+0x30}
      - {series: 'sql_dsqos_database{database="well", col="workers"}', values: 1+0x30}
      - {series: 'sql_dsqos_database{database="well", col="streams"}', values: 2+0x30}
      - {series: 'sql_dsqos_database{database="well", col="sampled_at_seconds"}', values: 0+60x30}
      - {series: 'sql_dsqos_database{database="unused", col="workers"}', values: 0+0x30}
      - {series: 'sql_dsqos_database{database="unused", col="streams"}', values: 0+0x30}
    alert_rule_test:
      - alertname: DsqosRowsLate
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, stream: sick}
            exp_annotations: {summary: 10% of the rows of sick miss their deadline.}
      - alertname: DsqosShedding
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, stream: sick}
            exp_annotations: {summary: 50% of the rows of sick are shed.}
      - alertname: DsqosDeadLetters
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, query: sick, col: dead_letters}
            exp_annotations: {summary: sick has 3 dead letters.}
      - alertname: DsqosQueryFailed
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: critical, query: sick, col: failed}
            exp_annotations: {summary: sick has failed.}
      - alertname: DsqosWatermarkStalled
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, stream: sick, col: watermark_stalled}
            exp_annotations: {summary: "The watermark of sick has stalled, so nothing closes."}
      - alertname: DsqosFutureRows
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, stream: sick, col: future_rows}
            exp_annotations: {summary: sick has had rows dated far ahead.}
      - alertname: DsqosStragglers
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, query: sick, col: stragglers}
            exp_annotations: {summary: sick has left out rows that came too late.}
      - alertname: DsqosWorkerDown
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: critical, database: sick, col: workers}
            exp_annotations: {summary: sick has streams and no worker.}
      - alertname: DsqosMetricsStale
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: critical, database: sick, col: sampled_at_seconds}
            exp_annotations: {summary: The statistics of dsqos are not being read.}
