# The daemon with simulated plants, Prometheus and Grafana, reachable from this machine only:
#   docker compose -f docker/compose.yaml up --build
x-plant: &plant
  build: {context: .., dockerfile: docker/Dockerfile}
  depends_on: [adaptd]
  healthcheck: {disable: true}
  read_only: true
  cap_drop: [ALL]
  restart: unless-stopped

services:
  adaptd:
    build: {context: .., dockerfile: docker/Dockerfile}
    command: [serve, --config, /etc/adaptd/adaptd.yaml, --allow, 172.30.74.0/24]
    ports:
      - 127.0.0.1:7400-7401:7400-7401/udp
      - 127.0.0.1:7400-7401:7400-7401/tcp
      - 127.0.0.1:9740:9740
    volumes:
      - state:/var/lib/adaptd
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 10m    # for the last checkpoint
    restart: unless-stopped

  oven: {<<: *plant, command: [simulate, oven, --to, "adaptd:7400"]}
  exchanger: {<<: *plant, command: [simulate, exchanger, --to, "adaptd:7400"]}
  mixer: {<<: *plant, command: [simulate, mixer, --to, "adaptd:7400"]}

  prometheus:
    image: prom/prometheus:v2.53.0
    ports:
      - 127.0.0.1:9090:9090
    volumes:
      - ./prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ../config/prometheus/alerts.yml:/etc/prometheus/alerts.yml:ro
      - metrics:/prometheus
    restart: unless-stopped

  grafana:
    image: grafana/grafana:11.1.0
    ports:
      - 127.0.0.1:3000:3000
    environment:
      # Anyone on this machine may look, and there is no account to log in to.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/adaptd.json
    volumes:
      - ./grafana-datasource.yaml:/etc/grafana/provisioning/datasources/adaptd.yaml:ro
      - ./grafana-dashboards.yaml:/etc/grafana/provisioning/dashboards/adaptd.yaml:ro
      - ../config/grafana:/etc/grafana/dashboards:ro
    restart: unless-stopped

networks:
  default:
    ipam:
      config:
        - subnet: 172.30.74.0/24

volumes:
  state:
  metrics:
