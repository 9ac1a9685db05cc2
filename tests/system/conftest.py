"""Fixtures that run the real program. The helpers behind them are in daemon.py."""

import pytest

from broker import broker, idle_broker  # noqa: F401
from daemon import Daemon
from debian_root import fresh_root  # noqa: F401


@pytest.fixture
def make_daemon(tmp_path):
    """Makes daemons that are not started yet, and ends them after the test."""
    made = []

    def make(config=None, *flags, **options):
        folder = tmp_path / f"daemon{len(made)}"
        made.append(Daemon(folder, config, *flags, **options))
        return made[-1]

    yield make
    for each in made:
        each.close()


@pytest.fixture
def serve(make_daemon):
    """serve(config, *flags, state=..., env=..., prefix=...) gives a daemon that is ready."""
    return lambda *arguments, **options: make_daemon(*arguments, **options).start()


@pytest.fixture
def daemon(serve):
    """A daemon with no configuration."""
    return serve()
