"""A checkpoint and a start-up, against writing and reading as many bytes in a plain file."""

import os
import socket
import subprocess
import tempfile
import time
from pathlib import Path

from harness import ADAPTD, BUILD, table
from servers import free_port

METHODS = {
    "exponential": "model: {na: 2, nb: [2]}, estimator: {method: exponential}",
    "no configuration": "",
}
SAMPLES = 20
BLOCK = 1 << 20


def seconds_until(daemon: "subprocess.Popen[str]", words: str, began: float) -> float:
    assert daemon.stdout
    if not any(words in line for line in daemon.stdout):
        raise RuntimeError(f"the daemon ended without saying: {words}")
    return time.perf_counter() - began


def one_life(folder: Path, settings: str, channels: int, samples: int) -> tuple[float, float]:
    """Starts, changes every channel and stops. Returns the seconds to start, and to save."""
    port, config = free_port(), folder / "adaptd.yaml"
    config.write_text(f"state: {{path: '{folder}/state.db', every: 1h}}\n"
                      f"listeners: [{{transport: tcp, port: {port}, reply: none}}]\n"
                      f"channels: [{{name: '*', output: y, {settings}}}]")
    began = time.perf_counter()
    with subprocess.Popen([ADAPTD, "serve", "--config", config, "--http-port", str(free_port())],
                          stdout=subprocess.PIPE, text=True) as daemon:
        try:
            start = seconds_until(daemon, "ready for samples", began)
            with socket.create_connection(("127.0.0.1", port)) as sender:
                for t in range(samples):
                    fields = f" y={t * 7 % 11},u={t * 5 % 13}\n"
                    sender.sendall("".join(f"c{i}{fields}" for i in range(channels)).encode())
                sender.shutdown(socket.SHUT_WR)
                sender.recv(1)
        finally:
            began = time.perf_counter()
            daemon.terminate()
        return start, seconds_until(daemon, "state saved", began)


def plain_file(path: Path, size: int) -> tuple[float, float]:
    """The seconds to write and sync that many bytes, and to read them from the cache."""
    block, began = os.urandom(BLOCK), time.perf_counter()
    with path.open("wb", buffering=0) as out:
        for left in range(size, 0, -BLOCK):
            out.write(block[:left])
        os.fsync(out.fileno())
    written = time.perf_counter()
    with path.open("rb", buffering=0) as back:
        while back.read(BLOCK):
            pass
    return written - began, time.perf_counter() - written


def measure_checkpoint_and_start() -> None:
    rows = []
    for method, settings in METHODS.items():
        for channels in (100, 10_000, 100_000):
            with tempfile.TemporaryDirectory(dir=BUILD) as name:  # /tmp may be memory
                folder = Path(name)
                _, first = one_life(folder, settings, channels, SAMPLES)
                start, again = one_life(folder, settings, channels, 1)
                size = (folder / "state.db").stat().st_size
                write, read = plain_file(folder / "plain", size)
            rows.append([method, channels, size / BLOCK, first, again, write, again / write,
                         start, read])
    table("Saved state: every channel changed; times in seconds, the file in the page cache",
          ["channel", "channels", "MiB", "first checkpoint", "checkpoint", "plain write", "ratio",
           "start-up", "plain read"], rows)
