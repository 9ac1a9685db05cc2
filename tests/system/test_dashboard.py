"""The dashboard in a real browser."""

import pytest

from api_client import AWKWARD_NAMES, CONTROLLED, channel_path, series, teach
from browser import Browser
from daemon import ADAPTD, plant_lines, wait_for

NAMES = "#channels td:nth-child(2)"


@pytest.fixture(scope="module")
def chromium():
    with Browser() as browser:
        yield browser


@pytest.fixture
def browser(chromium):
    chromium.get("about:blank")
    chromium.complaints()
    return chromium


@pytest.fixture
def demo(make_daemon):
    daemon = make_daemon()
    daemon.command = lambda: list(map(str, [
        ADAPTD, "demo", "--seconds", 300, "--port", daemon.port,
        "--ingest-port", daemon.ingest_port, "--http-port", daemon.http_port]))
    daemon.launch()
    wait_for(lambda: f"{daemon.url}/" in daemon.log(), "the dashboard's address")
    return daemon


def chart(browser, container):
    """Where the first chart in the container ends, and its pixels."""
    return browser.execute_script(
        "const figure = document.querySelector(arguments[0] + ' figure');"
        "return figure && [+figure.dataset.end,"
        "  [...figure.querySelectorAll('canvas')].map(canvas => canvas.toDataURL())]", container)


def test_an_engineer_finds_watches_and_freezes_a_channel(browser, demo):
    browser.get(demo.url)
    browser.wait_for_text(NAMES, "oven")
    browser.element("#search").send_keys("EXCH")
    wait_for(lambda: browser.texts(NAMES) == ["exchanger"])
    browser.press(f"{NAMES} a", "exchanger")

    wait_for(lambda: chart(browser, "#responses"), "the step response")
    for container in ("#signals", "#estimates"):
        before = wait_for(lambda: chart(browser, container))
        wait_for(lambda: (now := chart(browser, container)) and now[0] > before[0]
                 and now[1] != before[1], f"{container} to advance")

    browser.press("#commands button", "Freeze")
    browser.press("dialog button", "Cancel")
    assert demo.api("channels/exchanger")["frozen"] is False
    browser.press("#commands button", "Freeze")
    browser.press("dialog button", "Freeze")
    browser.wait_for_text("#commands", "Resume")
    browser.wait_for_text("#heading", "frozen")
    first = demo.api("channels/exchanger")
    later = wait_for(lambda: (now := demo.api("channels/exchanger"))["n"] > first["n"] + 20 and now)
    assert later["coefficients"] == first["coefficients"]
    assert browser.complaints() == []


def test_the_empty_page_shows_a_sample_that_works(browser, daemon):
    browser.get(daemon.url)
    browser.wait_for_text("#welcome pre", f"127.0.0.1 {daemon.port}")
    daemon.udp().send(browser.texts("#welcome pre")[0].split("'")[1])
    browser.press(f"{NAMES} a", "boiler")
    browser.wait_for_text("#heading", "warming")
    assert browser.complaints() == []
    daemon.stop()
    browser.wait_for_text("#problem", "does not answer")
    daemon.start()
    wait_for(lambda: browser.texts("#problem") == [])


def test_names_stay_text(browser, daemon):
    field = "<b>in</b>"
    for name in AWKWARD_NAMES:
        daemon.tcp().ask_all([line.replace(",u=", f",{field}=")
                              for line in plant_lines(series(name), 200)])
    for name in AWKWARD_NAMES:
        browser.get(daemon.url + "/#/")
        browser.press(f"{NAMES} a", name)
        browser.wait_for_text("#signals figcaption", field)
        assert browser.texts("h1") == [f"Channels / {name}"]
        assert browser.texts("main img, bdi *") == []
    browser.press("#commands button", "Freeze")
    browser.press("dialog button", "Freeze")
    wait_for(lambda: daemon.api(channel_path(AWKWARD_NAMES[-1]))["frozen"])
    assert browser.complaints() == []


def test_arming_a_controller_asks_for_the_token(browser, serve, tmp_path):
    (tmp_path / "token").write_text("sesame")
    daemon = serve(f"{CONTROLLED}http: {{token_file: {tmp_path / 'token'}}}")
    daemon.tcp().ask_all([line + ",sp=5" for line in plant_lines("kiln", 300)])
    browser.get(daemon.url + "/#/channel?name=kiln")
    browser.wait_for_text("#control", "It would move")
    browser.press("#commands button", "Switch to auto")
    browser.press("dialog button", "Switch to auto")
    browser.wait_for_text("dialog", "needs the token")
    browser.element("dialog input").send_keys("barley\n")
    browser.wait_for_text("dialog", "was refused")
    assert daemon.api("channels/kiln")["control"]["mode"] == "advise"
    browser.element("dialog input").send_keys("sesame\n")
    browser.wait_for_text("#commands", "Switch to advise")
    assert daemon.api("channels/kiln")["control"]["mode"] == "auto"
    assert [each for each in browser.complaints() if "401" not in each] == []


def test_the_overview_sorts_filters_and_pages(browser, daemon):
    daemon.tcp().ask_all([f"c{i:03} y=1" for i in range(120)])
    teach(daemon, "learnt")
    teach(daemon, "held", 200)
    daemon.api("channels/held/freeze", "POST")
    browser.get(daemon.url)
    wait_for(lambda: browser.texts(NAMES)[:2] == ["held", "c000"])
    browser.press("#pager a", "Next")
    wait_for(lambda: browser.texts(NAMES)[:1] == ["c049"])
    browser.press("#channels th a", "Samples")
    wait_for(lambda: browser.texts(NAMES)[:2] == ["learnt", "held"])
    browser.press("#filters a", "frozen")
    wait_for(lambda: browser.texts(NAMES) == ["held"])
    assert browser.complaints() == []
