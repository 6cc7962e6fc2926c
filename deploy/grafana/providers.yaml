apiVersion: 1
providers:
  - name: ticksieve
    type: file
    options: { path: /etc/grafana/dashboards }
