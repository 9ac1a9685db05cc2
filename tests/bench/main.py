"""Runs the named benchmarks, or all: every function measure_* of every bench_NAME.py."""

import importlib
import sys
from pathlib import Path

from harness import NoReference

known = sorted(p.stem.removeprefix("bench_") for p in Path(__file__).parent.glob("bench_*.py"))
for name in sys.argv[1:] or known:
    if name not in known:
        sys.exit(f"no benchmark is called {name}; there are: {', '.join(known)}")
    for title, measure in vars(importlib.import_module(f"bench_{name}")).items():
        if title.startswith("measure_"):
            try:
                measure()
            except NoReference as reason:
                print(f"\n{name}: {title} skipped: {reason}")
