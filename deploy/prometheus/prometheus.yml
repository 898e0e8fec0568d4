rule_files: [alerts.yml]

scrape_configs:
  # One target, such as the load balancer: every API process gives the same figures.
  - job_name: bothways
    scrape_interval: 30s
    authorization:
      credentials_file: bothways-metrics-key
    static_configs:
      - targets: ["bothways:8000"]
