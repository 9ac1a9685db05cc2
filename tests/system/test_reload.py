"""SIGHUP, stopping, and starting where the ports are taken."""

import signal
import socket
import threading

import pytest

from daemon import HOST, adaptd, free_port, plant_lines

FIXED = "inputs: [u], model: {na: 1, nb: [1], nk: [1]}"


def two_channels(factor):
    return f"""
    channels:
      - {{name: "steady*", {FIXED}}}
      - {{name: tuned, {FIXED}, estimator: {{method: exponential, lambda: {factor}}}}}
    """


def test_a_hundred_reloads_under_load_lose_no_sample(serve):
    daemon = serve(two_channels(0.99))
    client, done, last = daemon.tcp(), threading.Event(), []
    fields = [line.rsplit(",", 1)[0] for line in plant_lines("", 100)]

    def load():
        while not done.is_set():
            lines = [name + each for each in fields for name in ("steady", "tuned")]
            last.append(client.ask_all(lines)[-2:])

    sender = threading.Thread(target=load)
    sender.start()
    try:
        assert all(daemon.reload(two_channels(0.99 + turn / 20000)) for turn in range(1, 101))
    finally:
        done.set()
        sender.join()
    assert [(a["n"], b["n"]) for a, b in last] == [
        (100 * turn, 100 * turn) for turn in range(1, len(last) + 1)]
    assert last[-1][1]["coef_u_1"] == pytest.approx(0.5, abs=0.05)
    assert daemon.metric("adaptd_samples_total") == 200 * len(last) > 0
    undisturbed = client.ask_all(["steady2" + each for each in fields] * len(last))[-1]
    assert undisturbed == last[-1][0]


def test_a_wrong_configuration_leaves_the_old_one_running(serve):
    daemon = serve(two_channels(0.99))
    client = daemon.tcp()
    client.ask("tuned y=1,u=1")
    assert not daemon.reload(two_channels(7))
    assert "lambda" in daemon.log()
    assert client.ask("tuned y=1,u=1")["n"] == 2


@pytest.mark.parametrize("config", [
    "http: {token_file: %s}",
    "mqtt: {broker: 'mqtt://127.0.0.1', topics: a, username: me, password_file: %s}",
    "publish: {to: 'mqtts://127.0.0.1', ca_file: %s}",
])
def test_check_misses_no_file_that_a_reload_needs(tmp_path, config):
    named, path = tmp_path / "named", tmp_path / "adaptd.yaml"
    path.write_text(config % named)
    refused = adaptd("check", path)
    assert refused.returncode == 2 and str(named) in refused.stderr
    named.write_text("sesame")
    assert adaptd("check", path).returncode == 0


def test_a_channel_that_was_left_out_by_mistake_comes_back_with_its_model(serve):
    daemon = serve(two_channels(0.99))
    client, lines = daemon.udp(), plant_lines("tuned", 101)
    client.ask_all(lines[:100])
    assert daemon.reload("channels: [{name: tunde}]")
    assert client.ask(lines[100])["reason"] == "unknown_source"
    assert daemon.reload(two_channels(0.99))
    reply = client.ask(lines[100])
    assert (reply["n"], reply["status"]) == (101, "ok")


def test_listeners_come_change_and_go_while_connections_stay(serve):
    daemon = serve("listeners: [{transport: tcp, port: $port}, {transport: udp, port: $port}]")
    connection, lines, added = daemon.tcp(), plant_lines("a", 103), free_port()
    connection.ask_all(lines[:100])
    changed = f"listeners: [{{port: $port, reply: brief}}, {{transport: tcp, port: {added}}}]"
    with socket.create_server((HOST, added)):
        assert not daemon.reload(changed)
    assert daemon.udp().ask(lines[100]).coefficients

    assert daemon.reload(changed)
    assert not daemon.udp().ask(lines[101]).coefficients
    assert connection.ask(lines[102])["n"] == 103
    assert daemon.tcp(added).ask("b y=1")["n"] == 1
    with pytest.raises(ConnectionRefusedError):
        daemon.tcp()


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT])
def test_a_stop_answers_what_has_arrived(daemon, how):
    client = daemon.tcp()
    client.ask("a y=1")
    daemon.process.send_signal(signal.SIGSTOP)
    client.send("\n".join(["a y=2"] * 100))
    daemon.process.send_signal(how)
    daemon.stop(signal.SIGCONT)
    assert [reply["n"] for reply in iter(client.read, None)] == list(range(2, 102))


@pytest.mark.parametrize("transport", ["udp", "tcp"])
def test_a_port_that_another_daemon_has_is_a_clear_error(daemon, make_daemon, transport):
    second = make_daemon(f"listeners: [{{transport: {transport}, port: {daemon.port}}}]")
    assert second.fail_to_start() == 1
    assert f"{transport.upper()} port {daemon.port}" in second.log()
    assert "already in use" in second.log()


@pytest.mark.parametrize("flags, complaint", [
    (["--bind", "192.0.2.1"], "--allow"),
    (["--bind", "plant"], "not an IP address"),
    (["--allow", "10.0.0.0/33"], "10.0.0.0/33"),
    (["--threads", "0"], "from 1 to 256"),
])
def test_wrong_flags_exit_with_status_two(make_daemon, flags, complaint):
    daemon = make_daemon(None, *flags)
    assert daemon.fail_to_start() == 2
    assert complaint in daemon.log()
