# For a scrape job named followspot that has every worker and gateway of one installation.
groups:
  - name: followspot
    rules:
      - alert: FollowspotDown
        expr: up{job="followspot"} == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer."

      - alert: FollowspotRefusesEvents
        expr: sum(rate(followspot_requests_deferred_total[2m])) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Senders get 503. followspot doctor says why.

      - alert: FollowspotNotFolding
        expr: max(followspot_backlog_records) > 0 unless sum(rate(followspot_events_folded_total[2m])) > 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: Events wait in the log, and no worker commits any.

      - alert: FollowspotBehind
        expr: histogram_quantile(0.9, sum by (le) (rate(followspot_lag_seconds_bucket[5m]))) > 10
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Events take over ten seconds to show. Add workers, or look at Redis.

      - alert: FollowspotRecordsSetAside
        expr: sum(increase(followspot_records_set_aside_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Records could not be used, or Kafka has lost some. /api/v1/status lists them.

      - alert: FollowspotNoticesStuck
        expr: max by (destination) (min_over_time(followspot_notices_waiting[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Notices do not reach {{ $labels.destination }}."
