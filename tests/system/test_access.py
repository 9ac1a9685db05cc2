"""Who may send samples, and what is never answered."""

import socket
import struct

import pytest

from daemon import HOST, PATIENCE, free_port, wait_for


def is_closed(client):
    try:
        return client.read() is None
    except ConnectionResetError:
        return True


@pytest.mark.parametrize("bind", ["0.0.0.0", "::"], ids=["ipv4", "both"])
def test_a_sender_outside_allow_changes_nothing(isolated, serve, bind):
    if not isolated:
        return
    daemon = serve(f"bind: '{bind}'\nallow: [10.0.1.0/24]")
    friend = {"host": "10.0.1.1", "source": "10.0.1.2"}
    stranger = {"host": "10.0.1.1", "source": "10.0.2.2"}
    for port in (daemon.port, daemon.ingest_port):
        daemon.udp(port, **stranger).send("a y=666")
        assert is_closed(daemon.tcp(port, **stranger))
    wait_for(lambda: daemon.metric("adaptd_samples_rejected_total", reason="denied") == 4)
    # A connected socket hears the reply only if it comes from the address that was asked.
    connection = daemon.tcp(**friend)
    clients = [daemon.udp(**friend), connection, daemon.udp(), daemon.tcp()]
    assert [client.ask("a y=1")["n"] for client in clients] == [1, 2, 3, 4]

    assert daemon.reload(f"bind: '{bind}'\nallow: [10.0.2.0/24]")
    connection.send("a y=666")
    assert is_closed(connection)
    assert daemon.udp(**stranger).ask("a y=1")["n"] == 5


def test_a_channel_can_be_tied_to_its_sender(serve):
    daemon = serve("channels: [{name: kiln, inputs: [u], senders: [127.0.0.2]}]")
    plc, other = daemon.udp(source="127.0.0.2"), daemon.udp()
    assert other.ask("kiln y=1,u=1")["reason"] == "denied"
    assert daemon.metric("adaptd_channels") == 0
    assert plc.ask("kiln y=1,u=1")["n"] == 1
    assert [reply["reason"] for reply in other.ask_all(["kiln y=1,u=1", "kiln y=?"])] == [
        "denied", "syntax"]
    reply = plc.ask("kiln y=1,u=1")
    assert (reply["n"], reply["status"]) == (2, "warming")


def test_a_web_page_cannot_post_samples(daemon):
    for port, path in ((daemon.port, "/"), (daemon.ingest_port, "/" + "x" * 20000)):
        client = daemon.tcp(port)
        client.send(f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: 7\r\n\r\n\na y=1")
        assert is_closed(client)
    daemon.udp().send(b"\x00\x01\x00\x0c\x21\x12\xa4\x42" + bytes(17) + b"\na y=1\n")
    wait_for(lambda: daemon.metric("adaptd_samples_rejected_total", reason="forged") == 3)
    assert daemon.metric("adaptd_channels") == 0


def test_an_answer_is_never_answered(daemon):
    client = daemon.udp()
    for line in ("a y=1", "a y=oops"):
        client.send(line)
        client.send(client.socket.recv(1000))
    assert client.ask("b y=1").series == "b"
    assert daemon.metric("adaptd_samples_rejected_total", reason="reply") == 2


@pytest.mark.parametrize("raw, sample", [
    ("", b"a y=1"),
    (", raw: {source: a, sample: [y: f32], reply: [n: f32]}", struct.pack("<f", 1)),
], ids=["lines", "records"])
def test_two_daemons_pointed_at_each_other_do_not_loop(serve, raw, sample):
    ports = free_port(), free_port()
    first, second = (serve(f"listeners: [{{port: {own}, reply_port: {other}{raw}}}]")
                     for own, other in (ports, ports[::-1]))
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        sender.settimeout(PATIENCE)
        sender.sendto(sample, (HOST, ports[0]))
    wait_for(lambda: second.metric("adaptd_samples_rejected_total", reason="reply") == 1)
    assert [each.metric("adaptd_samples_total") for each in (first, second)] == [1, 0]
