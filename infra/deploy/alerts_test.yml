# promtool test rules alerts_test.yml
# Each series is well for 5 minutes, then faulty. Its alert is silent until `for` has passed.
rule_files: [alerts.yml]
tests:
  - input_series:
      - { series: 'up{job="tazzz"}', values: 1x4 0x3 }
    interval: 1m
    alert_rule_test:
      - { alertname: TazzzDown, eval_time: 6m }
      - alertname: TazzzDown
        eval_time: 7m
        exp_alerts:
          - exp_labels: { severity: critical, job: tazzz }
            exp_annotations:
              summary: The API or its database does not answer.
              runbook: docs/operations.md#alerts
  # No such job is scraped.
  - input_series: []
    interval: 1m
    alert_rule_test:
      - { alertname: TazzzDown, eval_time: 1m }
      - alertname: TazzzDown
        eval_time: 2m
        exp_alerts:
          - exp_labels: { severity: critical, job: tazzz }
            exp_annotations:
              summary: The API or its database does not answer.
              runbook: docs/operations.md#alerts
  - input_series:
      - { series: 'tazzz_monitor_age_seconds', values: 60x4 400x4 }
    interval: 1m
    alert_rule_test:
      - { alertname: TazzzMonitorSilent, eval_time: 7m }
      - alertname: TazzzMonitorSilent
        eval_time: 8m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: The monitor is not running, so the webhook reports nothing.
              runbook: docs/operations.md#alerts
  # The monitor has never run.
  - input_series:
      - { series: 'up{job="tazzz"}', values: 1x5 }
    interval: 1m
    alert_rule_test:
      - { alertname: TazzzMonitorSilent, eval_time: 2m }
      - alertname: TazzzMonitorSilent
        eval_time: 3m
        exp_alerts:
          - exp_labels: { severity: critical, job: tazzz }
            exp_annotations:
              summary: The monitor is not running, so the webhook reports nothing.
              runbook: docs/operations.md#alerts
  - input_series:
      - { series: 'tazzz_outbox_lag_seconds', values: 20x4 400x3 }
    interval: 1m
    alert_rule_test:
      - { alertname: TazzzOutboxLag, eval_time: 6m }
      - alertname: TazzzOutboxLag
        eval_time: 7m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: A change has waited over 5 minutes for its card.
              runbook: docs/operations.md#outbox_lag
  - input_series:
      - { series: 'tazzz_parked_cars', values: 0x4 1x6 }
    interval: 1m
    alert_rule_test:
      - { alertname: TazzzParkedCars, eval_time: 9m }
      - alertname: TazzzParkedCars
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: Some cars are not shown, because their cards cannot be built.
              runbook: docs/operations.md#parked-cars
  - input_series:
      - { series: 'tazzz_open_alerts', values: 0x4 1x11 }
    interval: 1m
    alert_rule_test:
      - { alertname: TazzzOpenAlerts, eval_time: 14m }
      - alertname: TazzzOpenAlerts
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: "`tazzz status` lists a fault, such as a failed backup or low disk."
              runbook: docs/operations.md#alerts
  - input_series:
      - { series: 'tazzz_card_coverage_ratio', values: 0.999x4 0.9x121 }
    interval: 1m
    alert_rule_test:
      - { alertname: TazzzLowCoverage, eval_time: 124m }
      - alertname: TazzzLowCoverage
        eval_time: 125m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: Over 1% of the cars have lacked a current stored card for two hours.
              runbook: docs/operations.md#the-backfill
  - input_series:
      - { series: 'tazzz_card_fallback_ratio', values: 0.01x4 0.2x61 }
    interval: 1m
    alert_rule_test:
      - { alertname: TazzzManyFallbacks, eval_time: 64m }
      - alertname: TazzzManyFallbacks
        eval_time: 65m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: Over 5% of the served cards have been built live for an hour.
              runbook: docs/operations.md#the-backfill
  - input_series:
      - { series: 'tazzz_oldest_snapshot_age_seconds', values: 900x4 4000x6 }
    interval: 1m
    alert_rule_test:
      - { alertname: TazzzOldSnapshot, eval_time: 9m }
      - alertname: TazzzOldSnapshot
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: A transaction has held vacuum back for over an hour.
              runbook: docs/operations.md#outbox_lag
  - input_series:
      - { series: 'tazzz_database_connections', values: 40x4 170x6 }
    interval: 1m
    alert_rule_test:
      - { alertname: TazzzManyConnections, eval_time: 9m }
      - alertname: TazzzManyConnections
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: Over 160 of Postgres's 200 connections are in use.
              runbook: docs/operations.md#connections
  - input_series:
      - { series: 'tazzz_searches_queued', values: 0x4 3x11 }
    interval: 1m
    alert_rule_test:
      - { alertname: TazzzSearchesWaiting, eval_time: 14m }
      - alertname: TazzzSearchesWaiting
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: Searches have been queueing for 10 minutes.
              runbook: docs/live-search.md#limits
