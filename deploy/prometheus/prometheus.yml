global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  # The alert rules and the dashboard treat each job whose name contains "ticksieve" as one app.
  - job_name: ticksieve
    static_configs:
      - targets: ['ticksieve:9464']
