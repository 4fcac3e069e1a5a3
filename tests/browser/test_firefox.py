"""Through Marionette, Firefox's own remote control, which needs no separate driver."""

import shutil
import socket
import subprocess

import pytest
from marionette_driver import Wait
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")


@pytest.fixture
def firefox(tmp_path):
    if not FIREFOX:
        pytest.skip("Firefox is not installed")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    # With a proxy that is not there, it cannot call home; the loopback bypasses a proxy.
    settings = {
        "marionette.port": port,
        "network.proxy.type": 1,
        "network.proxy.socks": '"127.0.0.1"',
        "network.proxy.socks_port": 9,
    }
    (tmp_path / "user.js").write_text("".join(f'user_pref("{name}", {value});\n' for name, value in settings.items()))
    command = [FIREFOX, "--headless", "--marionette", "--profile", tmp_path, "--window-size=1366,768"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            client = Marionette("127.0.0.1", port=port)
            client.raise_for_port()
            client.start_session()
            client.timeout.implicit = 30
            yield client
            client.delete_session()
        finally:
            process.terminate()


def test_decoding_stepping_the_other_tabs_and_an_exported_page(firefox, address, load, tmp_path):
    def find(selector):
        return firefox.find_element("css selector", selector)

    def shows(selector, text):
        script = "return document.querySelector(arguments[0])?.textContent.includes(arguments[1])"
        Wait(firefox, timeout=30).until(lambda _: firefox.execute_script(script, [selector, text]), message=text)

    def painted():
        script = """const cells = document.querySelector('.cells');
        return new Set(cells.getContext('2d').getImageData(0, 0, cells.width, cells.height).data).size"""
        return firefox.execute_script(script) > 10

    firefox.navigate(address)
    find('#model option[value="reverse"]').click()
    shows(".about", "backwards")
    find("#source input").clear()
    find("#source input").send_keys("31415", Keys.ENTER)
    shows(".result b", "51413")
    shows(".looks", "“5”")
    find("[role=tab]:nth-child(2)").click()
    find(".transport button").send_keys(Keys.ARROW_RIGHT)
    shows(".caption", "reads “BEGIN 5” and picks “1”")
    assert painted() and find(".lanes").value_of_css_property("display") == "flex"
    for place, selector, text in [(3, "#cell-weight", "weight"), (4, ".stop-page", "E[id]"), (6, ".legendtext", "AR")]:
        find(f"[role=tab]:nth-child({place})").click()
        shows(selector, text)
    load("reverse").decode("1234").save_html(tmp_path / "a.html")
    firefox.navigate((tmp_path / "a.html").as_uri())
    shows(".result b", "4321")
    find("[role=tab]:nth-child(2)").click()
    assert painted()
