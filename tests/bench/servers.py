"""Starts the daemon and its peers for the network benchmarks, and puts them under load."""

import json
import os
import re
import signal
import socket
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from harness import ADAPTD, BUILD

CPUS = sorted(os.sched_getaffinity(0))
ON_SERVER_CPU = ("taskset", "-c", str(CPUS[-1]))
ON_CLIENT_CPU = ("taskset", "-c", str(CPUS[0]))
PROGRAMS = BUILD / "tests" / "bench"
VW_PYTHON = os.environ.get("ADAPTD_VW_PYTHON")

Figures = dict[str, float]


@dataclass
class Server:
    process: "subprocess.Popen[bytes]"
    port: int
    client_prefix: Sequence[object] = field(default=ON_CLIENT_CPU)
    http_port: int = 0
    config: Path = Path()

    def start_load(self, mode: str, seconds: float, *rest: object) -> "subprocess.Popen[bytes]":
        words = [*self.client_prefix, PROGRAMS / "bench_load", mode, self.port, seconds, *rest]
        return subprocess.Popen(list(map(str, words)), stdout=subprocess.PIPE)

    def load(self, mode: str, seconds: float, form: str = "lines", channels: int = 1) -> Figures:
        figures: Figures = outcome(self.start_load(mode, seconds, form, channels))
        return figures

    def get(self, path: str) -> str:
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"http://127.0.0.1:{self.http_port}{path}") as response:
            return str(response.read().decode())

    def metric(self, name: str) -> float:
        values = re.findall(rf"^{name}(?:{{.*}})? (\S+)$", self.get("/metrics"), re.MULTILINE)
        return sum(map(float, values))

    def resident_kib(self) -> int:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("VmRSS:")[1].split()[0])


def outcome(load: "subprocess.Popen[bytes]") -> Any:
    return json.loads(load.communicate()[0])


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


@contextmanager
def running(*words: object, ready: str = "ready for") -> Iterator["subprocess.Popen[bytes]"]:
    with tempfile.NamedTemporaryFile("a") as log:
        process = subprocess.Popen(list(map(str, words)), stdout=log, stderr=log,
                                   start_new_session=True)
        try:
            while ready not in (text := Path(log.name).read_text()):
                if process.poll() is not None:
                    raise RuntimeError(text)
                time.sleep(0.01)
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


@contextmanager
def adaptd(config: str = "", threads: int = 1, state: bool = False,
           pinned: bool = True) -> Iterator[Server]:
    """PORT in the configuration stands for the port that takes the load."""
    port, http_port = free_port(), free_port()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "adaptd.yaml")
        path.write_text(config.replace("PORT", str(port)))
        ports = [] if "PORT" in config else ["--port", port, "--ingest-port", 0]
        with running(*(ON_SERVER_CPU if pinned else ()), ADAPTD, "serve", "--config", path, *ports,
                     "--http-port", http_port, "--threads", threads,
                     "--state", Path(folder, "state.db") if state else "none") as process:
            yield Server(process, port, ON_CLIENT_CPU if pinned else (), http_port, path)


@contextmanager
def echo() -> Iterator[Server]:
    port = free_port()
    with running(*ON_SERVER_CPU, PROGRAMS / "bench_echo", port) as process:
        yield Server(process, port)


@contextmanager
def vowpal_wabbit() -> Iterator[Server]:
    """It listens on every address, so it gets a network namespace of its own."""
    port, as_root = 26542, os.geteuid() == 0
    script = ("from vowpalwabbit import Workspace; print('ready for', flush=True);"
              f"Workspace('--daemon --foreground --num_children 1 --port {port} --quiet')"
              ".run_parser()")
    with running("unshare", "--net", *(() if as_root else ("--map-root-user",)),
                 "sh", "-c", 'ip link set lo up && exec "$@"', "sh",
                 *ON_SERVER_CPU, VW_PYTHON, "-c", script) as process:
        while f":{port:04X}" not in Path(f"/proc/{process.pid}/net/tcp").read_text():
            time.sleep(0.05)
        user = () if as_root else ("--user", "--preserve-credentials")
        yield Server(process, port, ("nsenter", "-t", process.pid, "--net", *user, *ON_CLIENT_CPU))
