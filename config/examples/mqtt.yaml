# Samples from a broker, and results back to it. A JSON message's source is its topic:
#   mosquitto_pub -t plant/oven1 -m '{"temp": 181.5, "power": 42}'
#   mosquitto_sub -t 'adaptd/#' -v
mqtt:
  broker: mqtt://127.0.0.1:1883    # mqtts://HOST:8883 for TLS
  topics: ["plant/#"]
  client_id: adaptd-ovens          # the broker keeps messages while adaptd restarts
  # username: adaptd
  # password_file: /etc/adaptd/mqtt-password

channels:
  - name: "plant/oven*"
    output: temp
    inputs: [power]

publish:
  - {to: "mqtt://127.0.0.1:1883/adaptd", format: json, every: 1s}
