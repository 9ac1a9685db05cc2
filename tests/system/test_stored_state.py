"""Files that this and earlier releases wrote must open. state_fixture.py writes a new one."""

import json
import shutil

import pytest

from state_fixture import CONFIG, FOLDER, Loop, query


@pytest.mark.parametrize("stored", sorted(FOLDER.glob("format-*.db")), ids=lambda path: path.name)
def test_a_stored_file_opens_with_all_that_it_held(make_daemon, stored):
    daemon = make_daemon(CONFIG)
    shutil.copy(stored, daemon.state)
    client = daemon.start().tcp()
    assert "afresh" not in daemon.log()
    for channel in json.loads(stored.with_suffix(".json").read_text()):
        loop, last = Loop(**channel["loop"]), channel["reply"]
        shown = daemon.api(f"channels/{loop.name}")["coefficients"]
        saved = {key: value for key, value in last.items() if "coef_" in key}
        assert saved and shown == pytest.approx(saved, rel=1e-9), loop.name
        reply = loop.step(client)
        assert (reply["n"], reply["status"]) == (last["n"] + 1, "ok"), loop.name
        assert reply.get("mode") == last.get("mode")


def test_the_present_format_has_a_stored_file(daemon):
    [(version,)] = query(daemon.state, "PRAGMA user_version")
    assert (FOLDER / f"format-{version}.db").exists()
