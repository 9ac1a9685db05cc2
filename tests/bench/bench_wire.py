"""The two costs of text on a sample's way."""

import json
import subprocess

from harness import BUILD, table


def measure_text() -> None:
    command = [str(BUILD / "tests/bench/bench_wire"), "--benchmark_format=json"]
    runs = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    table("Writing a double in the fewest digits, and parsing a line of three fields",
          ["", "ns"], [[run["name"], run["cpu_time"]] for run in runs["benchmarks"]])
