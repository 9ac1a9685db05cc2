"""What watching costs: scrapes and pages with many channels, and their effect on replies."""

import importlib
import json
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from http.client import HTTPConnection
from statistics import median

from bench_network import BRIEF, EXPONENTIAL, alternate, beside
from harness import ROOT, adaptd_json, table
from servers import Server, adaptd

CHANNELS = 10_000
OVERVIEW = "/api/v1/channels?sort=health&limit=50"
CHANNEL = "/api/v1/channels/c000007"
PAGES = ["/metrics", OVERVIEW, CHANNEL, f"{CHANNEL}/history?last=300", f"{CHANNEL}/forecast"]


@contextmanager
def taught(channels: int, config: str = "") -> Iterator[Server]:
    with adaptd(config, pinned=False) as server:
        while json.loads(server.get("/api/v1/status"))["samples"] < 30 * channels:
            server.load("tcp", 0, channels=channels)
        yield server


def milliseconds(action: Callable[[], object], before: Callable[[], object],
                 runs: int = 5) -> float:
    times = []
    for _ in range(runs):
        before()
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return 1000 * median(times)


def request_times(server: Server) -> dict[str, float]:
    def command() -> None:
        """It also makes the next list survey the channels anew."""
        with closing(HTTPConnection("127.0.0.1", server.http_port)) as connection:
            connection.request("POST", f"{CHANNEL}/resume")
            assert connection.getresponse().status == 200

    def ctl_list() -> None:
        adaptd_json("ctl", "list", "--http-port", server.http_port)

    names = ["scrape", "overview", "channel", "history", "forecast", "status"]
    times = {name: milliseconds(partial(server.get, page), command)
             for name, page in zip(names, [*PAGES, "/api/v1/status"])}
    return times | {"command": milliseconds(command, command),
                    "ctl list": milliseconds(ctl_list, command, runs=1)}


def measure_requests() -> None:
    """With no configuration 100,000 channels would need 2 GiB."""
    rows = []
    for method, config, sizes in (("exponential", EXPONENTIAL, (100, CHANNELS, 100_000)),
                                  ("no configuration", "", (100, CHANNELS))):
        for channels in sizes:
            with taught(channels, config) as server:
                times = request_times(server)
            rows.append([method, channels, *times.values()])
    table("Milliseconds for a request", ["channel", "channels", *times], rows)


def measure_overview_in_a_browser() -> None:
    sys.path.append(str(ROOT / "tests" / "system"))
    with taught(CHANNELS) as server, importlib.import_module("browser").Browser() as browser:
        def visit() -> None:
            browser.get("about:blank")
            browser.get(f"http://127.0.0.1:{server.http_port}/")
            browser.wait_for_text("#pager", f"of {CHANNELS:,}")

        table("From the address to a filled overview, in Chromium", ["channels", "ms"],
              [[CHANNELS, milliseconds(visit, lambda: time.sleep(1))]])


def measure_replies_while_watched() -> None:
    """Requests follow each other without a pause, which keeps one core busy, as the loop does."""
    def p99() -> float:
        return float(server.load("ping", 2, channels=CHANNELS)["p99"])

    def watched() -> float:
        done = threading.Event()

        def watch() -> None:
            while not done.is_set():
                for page in PAGES:
                    server.get(page)

        watcher = threading.Thread(target=watch)
        watcher.start()
        result = p99()
        done.set()
        watcher.join()
        return result

    def beside_a_loop() -> float:
        with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as loop:
            try:
                return p99()
            finally:
                loop.kill()

    with taught(CHANNELS) as server:
        table(f"p99 of a round trip in microseconds, with {CHANNELS} channels",
              ["scraped and browsed", "beside a busy loop", "ratio"],
              [beside(*alternate(watched, beside_a_loop))])


def measure_history() -> None:
    with adaptd(BRIEF) as kept, adaptd(BRIEF + "http: {history_mib: 0}") as none:
        times = alternate(lambda: 1e9 / float(kept.load("tcp", 0.5)["rate"]),
                          lambda: 1e9 / float(none.load("tcp", 0.5)["rate"]))
    table("Nanoseconds for a sample over TCP", ["with history", "without", "ratio"],
          [beside(*times)])
