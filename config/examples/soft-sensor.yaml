# Predicts a lab value every minute from what is measured online.
#
# The inputs come each minute, and each is answered with `pred` (and the status `missing`):
#   column reflux=3.1,tray6=78.4 1700000040000000000
# A lab result comes hours later, stamped with the time at which its sample was drawn:
#   column lab=0.82 1700000040000000000
channels:
  - name: column
    output: lab
    inputs: [reflux, tray6]
    period: 1m
    late_output: 6h
    model: {na: 0, nb: [1, 1], nk: [0, 0]}
