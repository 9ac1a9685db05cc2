# Simulink's UDP Send block sends a vector of doubles with no header, and its UDP Receive block
# listens on a port of its own.
#
#   Mux of [y, u] -> UDP Send:  remote address 127.0.0.1, remote port 7420, little-endian
#   UDP Receive:                local port 7421, data type double, data size 3, little-endian
listeners:
  - transport: udp
    port: 7420
    reply_port: 7421
    raw:
      source: model
      byte_order: little
      sample: [y: f64, u: f64]
      reply: [next: f64, lo: f64, hi: f64]

channels:
  - name: model
    output: y
    inputs: [u]
