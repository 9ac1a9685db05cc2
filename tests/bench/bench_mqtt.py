"""What a message from a broker costs beside mosquitto_sub, and what a published result costs."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from harness import table
from servers import adaptd, free_port, running

MESSAGES = 100_000
CHANNELS = "channels: [{name: '*', output: y, model: {na: 2}, estimator: {method: exponential}}]\n"
FORMS = {"line": "a y={0},u={1}\n", "JSON": '{{"y": {0}, "u": {1}}}\n'}


def cpu_seconds(pid: int, thread: str) -> float:
    return sum(int((task / "schedstat").read_text().split()[0]) / 1e9
               for task in Path(f"/proc/{pid}/task").iterdir()
               if (task / "comm").read_text().strip() == thread)


def wait_for(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 120
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("the messages did not all arrive")
        time.sleep(0.05)


def subscriber_costs(port: int, form: str) -> list[float]:
    """The microseconds of CPU for a message, in the daemon and in mosquitto_sub."""
    where = ["-h", "127.0.0.1", "-p", str(port), "-t", "a"]
    with (subprocess.Popen(["mosquitto_sub", *where, "-C", str(MESSAGES), "-W", "120"],
                           stdout=subprocess.DEVNULL) as peer,
          adaptd(f"{CHANNELS}mqtt: {{broker: 'mqtt://127.0.0.1:{port}', topics: a}}") as daemon):
        wait_for(lambda: daemon.metric("adaptd_mqtt_connected") == 1)
        subprocess.run(["mosquitto_pub", *where, "-l"], check=True, text=True, input="".join(
            form.format(t * 7 % 11 + 0.25, t * 5 % 13 + 0.5) for t in range(MESSAGES)))
        wait_for(lambda: daemon.metric("adaptd_samples_total") == MESSAGES)
        _, status, usage = os.wait4(peer.pid, 0)
        assert status == 0
        return [seconds / MESSAGES * 1e6 for seconds in
                (cpu_seconds(daemon.process.pid, "mqtt"), usage.ru_utime + usage.ru_stime)]


def measure_mqtt_in() -> None:
    port, program = free_port(), shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin")
    with tempfile.NamedTemporaryFile("w") as config:
        print(f"listener {port} 127.0.0.1\nallow_anonymous true\nmax_queued_messages 0",
              file=config, flush=True)
        with running(program, "-c", config.name, ready=" running"):
            rows = [[name, *subscriber_costs(port, form)] for name, form in FORMS.items()]
    table("MQTT in: µs of CPU for a one-sample message, `exponential`",
          ["format", "adaptd", "mosquitto_sub, which only prints it"], rows)


def measure_publish() -> None:
    rows = []
    for form, channels in [(f, n) for f in ("line", "json") for n in (10_000, 100_000)]:
        with socket.socket(type=socket.SOCK_DGRAM) as sink:
            sink.bind(("127.0.0.1", 0))
            to = f"udp://127.0.0.1:{sink.getsockname()[1]}"
            with adaptd(f"{CHANNELS}listeners: [{{transport: tcp, port: PORT, reply: none}}]\n"
                        f"publish: {{to: '{to}', format: {form}}}\n"
                        "http: {max_channel_series: 0}") as daemon:
                with socket.create_connection(("127.0.0.1", daemon.port)) as sender:
                    for t in range(15):
                        sender.sendall("".join(f"c{i} y={t * 7 % 11},u={t * 5 % 13}\n"
                                               for i in range(channels)).encode())
                        time.sleep(0.3)
                rows.append([form, channels, 1e6 * cpu_seconds(daemon.process.pid, "publish") /
                             daemon.metric("adaptd_publish_results_total")])
    table("Publishing to UDP once a second", ["format", "channels", "µs of CPU for a result"], rows)
