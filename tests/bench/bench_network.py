"""The daemon over loopback, beside a batched echo server and Vowpal Wabbit's daemon.

Servers have one CPU and the load generator another. Runs alternate, and a ratio is the median of
ten. ADAPTD_VW_PYTHON names a Python that has the package vowpalwabbit. ADAPTD_LOOP_SECONDS sets
the length of the closed loop.
"""

import os
import random
import socket
import time
from collections.abc import Callable
from contextlib import ExitStack
from statistics import median

from harness import table
from servers import CPUS, ON_CLIENT_CPU, VW_PYTHON, adaptd, echo, outcome, vowpal_wabbit

ROUNDS = 10
SECONDS = 0.5
EXPONENTIAL = """
channels:
  - {name: "*", inputs: [u], model: {na: 2, nb: [2], nk: [1]}, estimator: {method: exponential}}
"""
BRIEF = EXPONENTIAL + """
listeners: [{port: PORT, reply: brief}, {transport: tcp, port: PORT, reply: brief}]
"""
RAW = EXPONENTIAL + """
listeners:
  - transport: tcp
    port: PORT
    raw: {source: c, sample: [y: f32, u: f32], reply: [status: u32, pred: f32, next: f32]}
"""


def alternate(*runs: Callable[[], float]) -> list[list[float]]:
    """Each run's results, after a round to warm up."""
    rounds = [[run() for run in runs] for _ in range(ROUNDS + 1)]
    return [list(results) for results in zip(*rounds[1:])]


def beside(ours: list[float], theirs: list[float]) -> list[object]:
    return [median(ours), median(theirs), median(a / b for a, b in zip(ours, theirs))]


def measure_tcp_rates() -> None:
    with ExitStack() as stack:
        brief, plain, raw = (stack.enter_context(adaptd(config)) for config in (BRIEF, "", RAW))
        peer = stack.enter_context(vowpal_wabbit()) if VW_PYTHON else None
        *ours, theirs = alternate(
            lambda: brief.load("tcp", SECONDS)["rate"] / 1e6,
            lambda: plain.load("tcp", SECONDS)["rate"] / 1e6,
            lambda: raw.load("tcp", SECONDS, "raw")["rate"] / 1e6,
            lambda: peer.load("tcp", 0, "vw")["rate"] / 1e6 if peer else float("nan"))
    names = ["exponential, brief replies", "no configuration", "exponential, raw records"]
    table("TCP, million samples a second" + ("" if peer else " (ADAPTD_VW_PYTHON is not set)"),
          ["", "adaptd", "Vowpal Wabbit", "ratio"],
          [[name, *beside(rates, theirs)] for name, rates in zip(names, ours)])


def measure_udp_rate() -> None:
    with adaptd(BRIEF) as brief, adaptd() as plain, echo() as floor:
        *ours, theirs = alternate(lambda: brief.load("udp", SECONDS)["rate"] / 1e6,
                                  lambda: plain.load("udp", SECONDS)["rate"] / 1e6,
                                  lambda: floor.load("udp", SECONDS)["rate"] / 1e6)
    table("UDP, a sample a datagram, million a second without loss",
          ["", "adaptd", "echo", "ratio"],
          [["exponential, brief replies", *beside(ours[0], theirs)],
           ["no configuration", *beside(ours[1], theirs)]])


def measure_round_trip() -> None:
    with adaptd() as daemon, echo() as floor:
        runs = [(daemon.load("ping", SECONDS), floor.load("ping", SECONDS)) for _ in range(ROUNDS)]
    table("UDP round trip with no configuration, microseconds", ["", "adaptd", "echo", "ratio"],
          [[key, *beside([a[key] for a, _ in runs], [b[key] for _, b in runs])]
           for key in ("median", "p99")])


def measure_closed_loop() -> None:
    seconds = float(os.environ.get("ADAPTD_LOOP_SECONDS", 30))
    config = """channels:
      - {name: loop, inputs: [u], control: {input: u, min: 0, max: 1, mode: auto, probe: 0.1}}"""
    # Only the worker is pinned, since checkpoints and scrapes are meant to run beside it.
    config += f"\nrealtime: {{cpus: [{CPUS[-1]}]}}"
    with adaptd(config, state=True, pinned=False) as daemon, echo() as floor:
        daemon.client_prefix = ON_CLIENT_CPU
        load = daemon.start_load("loop", seconds, floor.port)
        while load.poll() is None:
            daemon.get("/metrics")
            time.sleep(1)
        result = outcome(load)
    table(f"A 1 kHz loop for {seconds:g} s with checkpoints and scrapes, {result['moves']} moves; "
          "round trip in microseconds", ["", "adaptd", "echo", "ratio"],
          [[key, *beside([result["adaptd"][key]], [result["echo"][key]])]
           for key in ("median", "p99", "p999")])


def measure_many_channels() -> None:
    rows = []
    for count in (10_000, 100_000):
        with adaptd(BRIEF) as many, adaptd(BRIEF) as one:
            rates = alternate(lambda: many.load("tcp", SECONDS, channels=count)["rate"] / 1e6,
                              lambda: one.load("tcp", SECONDS)["rate"] / 1e6)
            rows.append([count, *beside(*rates)])
    table("Exponential channels in random order over TCP, million samples a second",
          ["channels", "rate", "one channel", "ratio"], rows)


def kib_per_channel(config: str, inputs: str, count: int = 2000) -> float:
    """All that the process grows by, after enough samples for the structure search to start."""
    chance = random.Random(1)
    with adaptd(config + "\nhttp: {history_mib: 0}") as daemon:
        with socket.create_connection(("127.0.0.1", daemon.port)) as sender:
            before, replies = daemon.resident_kib(), sender.makefile("rb")
            for _ in range(100):
                fields = ",".join(f"{name}={chance.random()}" for name in "y" + inputs)
                sender.sendall("".join(f"c{i} {fields}\n" for i in range(count)).encode())
                for _ in range(count):
                    replies.readline()
            return (daemon.resident_kib() - before) / count


def measure_memory() -> None:
    table("Resident memory for a channel, without the dashboard's history", ["", "KiB"],
          [["exponential", kib_per_channel(EXPONENTIAL, "u")],
           ["no configuration", kib_per_channel("", "u")],
           ["no configuration, five inputs", kib_per_channel("", "abcde")]])


def measure_two_workers() -> None:
    def rate(threads: int) -> float:
        with adaptd(threads=threads, pinned=False) as daemon:
            loads = [daemon.start_load("tcp", SECONDS, form, 64) for form in ("lines", "others")]
            return float(sum(outcome(load)["rate"] for load in loads)) / 1e6

    table(f"Two connections and no configuration on {os.cpu_count()} CPUs shared with the load, "
          "million samples a second", ["two workers", "one", "ratio"],
          [beside(*alternate(lambda: rate(2), lambda: rate(1)))])
