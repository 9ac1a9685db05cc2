"""The unit file, the notify protocol over a real socket, and the `realtime` section."""

import contextlib
import ctypes
import os
import re
import socket
import subprocess
from pathlib import Path

import pytest

from daemon import ADAPTD, PATIENCE, ROOT, SANITIZED

UNIT = ROOT / "systemd/adaptd.service"
PTRACE_DETACH, PTRACE_SEIZE, PTRACE_INTERRUPT = 17, 0x4206, 0x4207
WAIT_FOR_THREADS = 0x40000000


@pytest.fixture
def manager():
    """Where systemd would listen."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notify:
        notify.bind("")
        notify.settimeout(PATIENCE)
        yield notify


def told_to(manager, **more):
    return {"NOTIFY_SOCKET": "@" + manager.getsockname()[1:].decode(), **more}


def workers(daemon):
    """Those of the UDP ports first."""
    tasks = Path(f"/proc/{daemon.process.pid}/task").iterdir()
    names = {int(task.name): (task / "comm").read_text() for task in tasks}
    found = sorted((task for task in names if "worker" in names[task]),
                   key=lambda task: ("udp" not in names[task], task))
    assert found
    return found


@contextlib.contextmanager
def hung(thread):
    """Stops one thread of a daemon that this test started, as a debugger would."""
    ptrace = ctypes.CDLL(None).ptrace
    if ptrace(PTRACE_SEIZE, thread, None, None) != 0:
        pytest.skip("this system does not let a process trace its child")
    ptrace(PTRACE_INTERRUPT, thread, None, None)
    os.waitpid(thread, WAIT_FOR_THREADS)
    try:
        yield
    finally:
        ptrace(PTRACE_DETACH, thread, None, None)


def test_systemd_finds_nothing_wrong_with_the_unit(tmp_path):
    unit = tmp_path / UNIT.name
    unit.write_text(UNIT.read_text().replace("/usr/bin/adaptd", str(ADAPTD)))
    verdict = subprocess.run(["systemd-analyze", "verify", "--man=no", unit],
                             capture_output=True, text=True)
    assert (verdict.returncode, verdict.stdout + verdict.stderr) == (0, "")


def test_the_unit_is_hardened():
    report = subprocess.check_output(["systemd-analyze", "security", "--offline=true", UNIT])
    assert float(re.search(rb"exposure level for \S+ ([\d.]+)", report)[1]) <= 2.0


def test_readiness_reloads_and_the_stop_are_announced(make_daemon, manager):
    daemon = make_daemon("threads: 1", env=told_to(manager)).launch()
    assert manager.recv(100) == b"READY=1"
    assert daemon.tcp().ask("a y=1,u=1")["n"] == 1
    assert daemon.request("/readyz")[0] == 200
    for config, taken in (("threads: 1", True), ("threads: many", False)):
        assert daemon.reload(config) == taken
        assert [manager.recv(100), manager.recv(100)] == [b"RELOADING=1", b"READY=1"]
    daemon.stop()
    assert manager.recv(100) == b"STOPPING=1"


@pytest.mark.parametrize("worker", [0, -1], ids=["udp", "tcp"])
def test_the_watchdog_starves_while_one_worker_hangs(serve, manager, worker):
    daemon = serve("threads: 2", env=told_to(manager, WATCHDOG_USEC="400000"))
    assert [manager.recv(100) for _ in range(3)] == [b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"]
    manager.settimeout(1)
    with hung(workers(daemon)[worker]), pytest.raises(TimeoutError):
        for _ in range(10 * PATIENCE):
            manager.recv(100)
    manager.settimeout(PATIENCE)
    assert manager.recv(100) == b"WATCHDOG=1"


def test_the_journal_gets_priorities_and_no_timestamps(make_daemon):
    daemon = make_daemon("threads: 1")
    daemon.log_path.touch()
    stream = daemon.log_path.stat()
    daemon.env["JOURNAL_STREAM"] = f"{stream.st_dev}:{stream.st_ino}"
    assert not daemon.start().reload("threads: many")
    assert re.search(r"^<6>adaptd .* ready for samples", daemon.log(), re.MULTILINE)
    assert re.search(r"^<3>reload refused", daemon.log(), re.MULTILINE)


def test_workers_are_pinned_in_turn_and_freed_by_a_reload(serve):
    allowed = sorted(os.sched_getaffinity(0))
    daemon = serve(f"threads: 2\nrealtime: {{cpus: [{allowed[-1]}, {allowed[0]}]}}")
    assert list(map(os.sched_getaffinity, workers(daemon))) == [{allowed[-1]}, {allowed[0]}] * 2
    assert daemon.reload("threads: 2") and daemon.reload()
    assert list(map(os.sched_getaffinity, workers(daemon))) == [set(allowed)] * 4


def test_the_worker_of_a_new_udp_port_is_pinned_too(serve):
    cpu = max(os.sched_getaffinity(0))
    config = f"threads: 1\nrealtime: {{cpus: [{cpu}]}}\nlisteners:\n  - {{port: $port}}\n"
    daemon = serve(config)
    assert daemon.reload(config + "  - {port: $ingest_port}")
    assert list(map(os.sched_getaffinity, workers(daemon))) == [{cpu}] * 3


def test_pinning_that_failed_half_way_is_undone(serve):
    allowed = os.sched_getaffinity(0)
    daemon = serve("threads: 2")
    daemon.reload(f"threads: 2\nrealtime: {{cpus: [{min(allowed)}, 1023]}}")
    assert "realtime.cpus" in daemon.log()
    assert daemon.reload("threads: 2")
    assert list(map(os.sched_getaffinity, workers(daemon))) == [allowed] * 4


def test_a_cpu_that_is_not_there_stops_the_start(make_daemon):
    daemon = make_daemon("realtime: {cpus: [1023]}")
    assert daemon.fail_to_start() == 2
    assert "realtime.cpus" in daemon.log()


def test_priority_and_locked_memory_are_taken_where_allowed(serve):
    if os.geteuid() != 0 or subprocess.run(["chrt", "--fifo", "1", "true"]).returncode != 0:
        pytest.skip("this needs the right to real-time scheduling and locked memory")
    daemon = serve("realtime: {priority: 7, lock_memory: true}")
    for worker in workers(daemon):
        assert os.sched_getscheduler(worker) == os.SCHED_FIFO
        assert os.sched_getparam(worker).sched_priority == 7
    assert os.sched_getscheduler(daemon.process.pid) == os.SCHED_OTHER
    if not SANITIZED:  # sanitizers ignore mlockall
        assert re.search(r"VmLck:\s+[1-9]", Path(f"/proc/{daemon.process.pid}/status").read_text())
