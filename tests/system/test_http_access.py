"""Who may read and change something over HTTP, and what a peer can cost."""

import http.client
import socket

import pytest

from api_client import teach
from daemon import HOST, PATIENCE, free_port, wait_for

TOKEN = "sesame-4711"
FREEZE = ("/api/v1/channels/a/freeze", "POST")


@pytest.fixture
def token_file(tmp_path):
    path = tmp_path / "token"
    path.write_bytes(f"\ufeff{TOKEN}\r\n".encode())
    return path


def bearer(token=TOKEN):
    return {"Authorization": f"Bearer {token}"}


def freeze(daemon, **headers):
    return daemon.request(*FREEZE, headers=headers)[0]


def refusals(daemon, reason):
    return daemon.metric("adaptd_http_refused_total", reason=reason)


def exchange(daemon, request):
    """All that the daemon sends before it closes the connection."""
    with socket.create_connection((HOST, daemon.http_port), PATIENCE) as peer:
        peer.sendall(request)
        return peer.makefile("rb").read()


def test_a_web_page_changes_nothing(daemon):
    teach(daemon, "a", 3)
    rebound = f"plant.example:{daemon.http_port}"
    for origin in ("http://plant.example", "null", f"http://{HOST}:1"):
        assert freeze(daemon, Origin=origin) == 403
    assert freeze(daemon, Host=rebound, Origin=f"http://{rebound}") == 403
    for path in ("/metrics", "/api/v1/channels"):
        assert daemon.request(path, headers={"Host": rebound})[0] == 403
    assert daemon.api("channels/a")["frozen"] is False
    assert refusals(daemon, "forbidden") == 6
    assert b"frame-ancestors 'none'" in exchange(daemon, b"HEAD / HTTP/1.0\r\n\r\n")

    for host in (f"{HOST}:{daemon.http_port}", "LocalHost:8000", "[::1]:8000"):
        assert freeze(daemon, Host=host, Origin=f"http://{host}") == 200


def test_a_token_guards_changes_and_is_never_shown(serve, token_file):
    daemon = serve(f"http: {{token_file: {token_file}}}\nlog_level: debug")
    teach(daemon, "a", 3)
    assert freeze(daemon) == 401
    for wrong in (TOKEN[:-1], TOKEN * 2, TOKEN.upper(), ""):
        assert freeze(daemon, **bearer(wrong)) == 401
    assert daemon.request("/api/v1/channels/a", "DELETE")[0] == 401
    assert freeze(daemon, Origin="http://plant.example", **bearer()) == 403
    assert daemon.api("channels/a")["frozen"] is False
    assert freeze(daemon, **bearer()) == 200
    assert freeze(daemon, Host="proxy.example", Origin="https://proxy.example", **bearer()) == 200

    token_file.write_text("sesame-new")
    assert daemon.reload()
    wait_for(lambda: freeze(daemon, **bearer()) == 401)
    token_file.write_text("sesame twice")
    daemon.reload()
    wait_for(lambda: "must hold one word" in daemon.log())
    assert (freeze(daemon), freeze(daemon, **bearer("sesame-new"))) == (401, 200)
    wait_for(lambda: "refused: this needs the token" in daemon.log())
    shown = daemon.log() + daemon.request("/metrics")[1] + daemon.request("/api/v1/status")[1]
    assert "sesame" not in shown.lower()


@pytest.mark.parametrize("content", [None, "", " \n"])
def test_a_token_file_without_a_token_stops_the_start(make_daemon, tmp_path, content):
    path = tmp_path / "token"
    if content is not None:
        path.write_text(content)
    daemon = make_daemon(f"http: {{token_file: {path}}}")
    assert daemon.fail_to_start() == 2
    assert str(path) in daemon.log()


def test_beyond_loopback_allow_and_the_token_both_hold(isolated, serve, token_file):
    if not isolated:
        return

    def status(source, path, method="GET", **headers):
        peer = http.client.HTTPConnection("10.0.1.1", daemon.http_port, PATIENCE, (source, 0))
        try:
            peer.request(method, path, headers=headers)
            return peer.getresponse().status
        except ConnectionError:
            return None
        finally:
            peer.close()

    network = "bind: 0.0.0.0\nallow: [10.0.1.0/24]\n"
    daemon = serve(network)
    teach(daemon, "a", 3)
    assert status("10.0.1.2", "/metrics", Host="adaptd.plant.example") == 200
    assert (status("10.0.1.2", *FREEZE), freeze(daemon)) == (403, 403)
    assert daemon.reload(f"{network}http: {{token_file: {token_file}}}")
    wait_for(lambda: status("10.0.1.2", *FREEZE) == 401)
    assert status("10.0.2.2", "/metrics") is None
    assert status("10.0.2.2", *FREEZE, **bearer()) is None
    assert (daemon.api("channels/a")["frozen"], refusals(daemon, "denied")) == (False, 2)
    assert status("10.0.1.2", *FREEZE, **bearer()) == 200


def test_requests_past_a_limit_are_refused(daemon):
    for request, status in [
        (b"GET /" + b"x" * 1_000_000 + b" HTTP/1.1\r\n\r\n", b"431"),
        (b"POST /metrics HTTP/1.1\r\nContent-Length: 1000000000\r\n\r\nxx", b"413"),
        (b"POST /metrics HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n"
         + (b"400\r\n" + b"x" * 1024 + b"\r\n") * 8, b"413"),
        (b"boiler y=1,u=2\r\n\r\n", b"400"),
    ]:
        assert exchange(daemon, request).split()[1] == status
    assert (refusals(daemon, "too_large"), refusals(daemon, "malformed")) == (3, 1)


def test_requests_share_a_connection(daemon):
    answer = exchange(daemon, b"HEAD /healthz HTTP/1.1\r\n\r\nGET /readyz HTTP/1.1\r\n\r\n"
                              b"GET /healthz HTTP/1.1\r\nConnection: close\r\n\r\n")
    assert (answer.count(b"200 OK"), answer.count(b"\r\n\r\nok\n")) == (3, 2)


def test_idle_peers_keep_nobody_out(daemon):
    peers = [daemon.tcp(daemon.http_port) for _ in range(300)]
    assert daemon.request("/healthz")[0] == 200
    assert peers[0].read() is None
    assert 300 - 256 < refusals(daemon, "connections") < 300 - 250


def test_peers_that_never_read_are_cut_off(serve):
    daemon = serve(state="none")
    daemon.tcp().ask_all([f"{'x' * 1000}{i} y=1,u=1" for i in range(900)])
    size = len(daemon.request("/metrics")[1])
    peers = [daemon.tcp(daemon.http_port).socket for _ in range((32 << 20) // size + 2)]
    for peer in peers:
        peer.sendall(b"GET /metrics HTTP/1.0\r\n\r\n")
        peer.recv(1)
    assert refusals(daemon, "unread") == 1
    assert len(peers[0].makefile("rb").read()) < size < len(peers[-1].makefile("rb").read())


def test_a_port_in_use_is_a_clear_error(daemon, make_daemon):
    second = make_daemon()
    second.http_port = daemon.http_port
    assert second.fail_to_start() == 1
    assert f"port {daemon.http_port}: Address already in use" in second.log()


def test_a_reload_moves_the_port_or_keeps_it(make_daemon, daemon):
    moving = make_daemon("http: {port: $http_port}")
    command = moving.command()
    flag = command.index("--http-port")
    moving.command = lambda: command[:flag] + command[flag + 2:]
    moving.start()
    scraper = http.client.HTTPConnection(HOST, moving.http_port, PATIENCE)
    scraper.connect()
    moving.reload(f"http: {{port: {daemon.http_port}}}")
    assert "Address already in use" in moving.log()
    scraper.request("GET", "/metrics")
    assert b'adaptd_reloads_total{outcome="partial"} 1' in scraper.getresponse().read()
    scraper.close()
    port = free_port()
    assert moving.reload(f"http: {{port: {port}}}")
    wait_for(lambda: f":{port}/" in moving.log())
    moving.url = f"http://{HOST}:{port}"
    assert moving.request("/readyz")[0] == 200
