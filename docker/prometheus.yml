global: {scrape_interval: 5s, evaluation_interval: 15s}
rule_files: [/etc/prometheus/alerts.yml]
scrape_configs:
  - job_name: adaptd
    static_configs: [{targets: ["adaptd:9740"]}]
