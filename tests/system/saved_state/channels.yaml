# Every method, and every part of a channel that has state of its own.
channels:
  - {name: auto, output: y}
  - &fixed {name: bank, output: y, inputs: [u], model: {na: 1, nb: [1], nk: [1]}}
  - {<<: *fixed, name: exponential, estimator: {method: exponential, lambda: 0.99}}
  - {<<: *fixed, name: alternative, estimator: {method: alternative}}
  - {<<: *fixed, name: partial, estimator: {method: partial}}
  - {<<: *fixed, name: kalman, estimator: {method: kalman}}
  - {<<: *fixed, name: uniform, estimator: {method: uniform}}
  - {<<: *fixed, name: uniform-rotation, estimator: {method: uniform-rotation}}
  - {<<: *fixed, name: decimated, decimate: 3}
  - {<<: *fixed, name: joined, group_by: [], period: 1s, max_age: 5s}
  - {<<: *fixed, name: late, period: 1s, late_output: 10s}
  - name: controlled
    output: y
    inputs: [u]
    control: {input: u, min: -5, max: 5, mode: auto, probe: 1}
