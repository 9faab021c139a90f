"""Drives the system's Firefox by WebDriver BiDi, since Playwright can drive only a Firefox of its own."""

import json
import os
import re
import shutil
import signal
import subprocess
from contextlib import contextmanager
from itertools import count

from websockets.sync.client import connect

from tests.support import wait_until

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
PATIENCE_S = 300  # only a guard against a hang
# The test's server has a numeric address, so Firefox needs no other host.
PREFERENCES = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "dom.ipc.processPrelaunch.enabled": False,
}


class FirefoxTab:
    """With the names that Playwright's pages have, so that one test serves both."""

    def __init__(self, send):
        self.send = send
        self.id = send("browsingContext.create", type="tab")["context"]

    def add_cookie(self, name, value, host):
        self.send("storage.setCookie", cookie={"name": name, "value": _text(value), "domain": host})

    def add_init_script(self, script):
        self.send("script.addPreloadScript", functionDeclaration=f"() => {{ {script} }}", contexts=[self.id])

    def set_viewport_size(self, size):
        self.send("browsingContext.setViewport", context=self.id, viewport=size)

    def goto(self, url):
        self.send("browsingContext.navigate", context=self.id, url=url, wait="complete")

    def evaluate(self, function, given=None):
        call = f"async (given) => JSON.stringify((await ({function})(JSON.parse(given))) ?? null)"
        answer = self.send(
            "script.callFunction",
            functionDeclaration=call,
            arguments=[_text(json.dumps(given))],
            target={"context": self.id},
            awaitPromise=True,
        )
        assert answer["type"] == "success", answer["exceptionDetails"]["text"]
        return json.loads(answer["result"]["value"])

    def close(self):
        self.send("browsingContext.close", context=self.id)


def _text(value):
    return {"type": "string", "value": value}


@contextmanager
def launch_firefox(profile):
    """Gives a function that sends one command, and gives its result."""
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});" for name, value in PREFERENCES.items())
    (profile / "user.js").write_text("\n".join(lines))
    log = profile / "log.txt"
    command = [FIREFOX, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
    with log.open("w") as output:
        environment = os.environ | {"HOME": str(profile)}
        process = subprocess.Popen(command, stdout=output, stderr=output, env=environment, process_group=0)
    try:
        listening = wait_until(lambda: re.search(r"ws://\S+:\d+", log.read_text()), PATIENCE_S, "Firefox")
        with connect(f"{listening[0]}/session", ping_interval=None, proxy=None) as socket:
            ids = count()

            def send(method, **params):
                socket.send(json.dumps({"id": next(ids), "method": method, "params": params}))
                answer = json.loads(socket.recv(PATIENCE_S))
                assert answer["type"] == "success", answer
                return answer["result"]

            send("session.new", capabilities={})
            yield send
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
