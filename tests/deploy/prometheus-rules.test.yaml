rule_files: [../../deploy/prometheus-rules.yaml]

tests:
  - name: all is well
    interval: 1m
    input_series:
      - {series: 'up{job="followspot",instance="a"}', values: 1x30}
      - {series: followspot_requests_deferred_total, values: 3x30}
      - {series: followspot_backlog_records, values: 4x30}
      - {series: followspot_events_folded_total, values: 0+100x30}
      - {series: 'followspot_lag_seconds_bucket{le="0.1"}', values: 0+100x30}
      - {series: 'followspot_lag_seconds_bucket{le="+Inf"}', values: 0+100x30}
      - {series: followspot_records_set_aside_total, values: 2x30}
      - {series: 'followspot_notices_waiting{destination="chat"}', values: 0x25 1x4}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 30m, exp_samples: []}

  - name: all is wrong, and no worker is left to count what it folds
    interval: 1m
    input_series:
      - {series: 'up{job="followspot",instance="a"}', values: 0x30}
      - {series: followspot_requests_deferred_total, values: 0+5x30}
      - {series: followspot_backlog_records, values: 4x30}
      - {series: 'followspot_lag_seconds_bucket{le="10.0"}', values: 0x30}
      - {series: 'followspot_lag_seconds_bucket{le="60.0"}', values: 0+100x30}
      - {series: 'followspot_lag_seconds_bucket{le="+Inf"}', values: 0+100x30}
      - {series: followspot_records_set_aside_total, values: 0+1x30}
      - {series: 'followspot_notices_waiting{destination="chat"}', values: 1x30}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="FollowspotDown"}', value: 1}
          - {labels: '{alertname="FollowspotRefusesEvents"}', value: 1}
          - {labels: '{alertname="FollowspotNotFolding"}', value: 1}
          - {labels: '{alertname="FollowspotBehind"}', value: 1}
          - {labels: '{alertname="FollowspotRecordsSetAside"}', value: 1}
          - {labels: '{alertname="FollowspotNoticesStuck"}', value: 1}
