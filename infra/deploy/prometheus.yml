# Add these to your Prometheus. It scrapes the API directly, since nginx hides /metrics.
rule_files:
  - alerts.yml

scrape_configs:
  - job_name: tazzz
    scrape_interval: 30s
    static_configs:
      - targets: ["127.0.0.1:8000"]
