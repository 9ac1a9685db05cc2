# A PLC sends one 20-byte datagram a second, and gets 20 bytes back. Siemens PLCs are big-endian.
#
#   offset  sample           reply
#        0  seq   : UDINT    seq   : UDINT
#        4  temp  : REAL     valid : UDINT    apply `move` only if this is 1 and `seq` is yours
#        8  gas   : REAL     mode  : UDINT
#       12  sp    : REAL     next  : REAL
#       16  track : UDINT    move  : REAL
#
# `gas` is the valve's position up to this sample, and `track` is nonzero while it is in manual.
# The PLC keeps its own interlocks, and takes over when replies stop.
bind: 0.0.0.0
allow: [192.168.0.10/32]
# Beyond loopback, `adaptd ctl` and the dashboard need a token to change anything.
#http: {token_file: /etc/adaptd/token}
listeners:
  - transport: udp
    port: 7410
    raw:
      source: kiln
      byte_order: big
      sample: [seq: u32, temp: f32, gas: f32, sp: f32, track: u32]
      reply: [seq: u32, valid: u32, mode: u32, next: f32, move: f32]

channels:
  - name: kiln
    output: temp
    inputs: [gas]
    # It only advises, until `mode: auto` is added here or set with `adaptd ctl mode kiln auto`.
    control: {input: gas, min: 0, max: 100, max_step: 5, probe: 4}
