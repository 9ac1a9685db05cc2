apiVersion: 1
providers:
  - {name: adaptd, type: file, options: {path: /etc/grafana/dashboards}}
