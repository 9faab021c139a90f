import subprocess
import sys

import requests

from tests.support.installation import process_tree, wait_until_gone


def test_a_start_right_after_a_kill_gets_the_same_port(installation):
    installation.serve()
    first = installation.server
    processes = process_tree(first.pid)
    # An idle connection keeps the old web server alive for longest.
    with requests.Session() as browser:
        browser.get(f"{installation.url}/health/", timeout=120)
        first.kill()
        installation.serve("--no-workers")
        wait_until_gone(processes)
    assert "Traceback" not in first.log.read_text()


def test_the_port_is_waited_for_while_an_old_server_lets_go_of_it(monkeypatch):
    from replab import webserver

    old = webserver.listen("127.0.0.1", 0)
    port = old.getsockname()[1]
    monkeypatch.setattr(webserver.time, "sleep", lambda seconds: old.close())
    with webserver.listen("127.0.0.1", port) as new:
        assert new.getsockname()[1] == port


def test_a_supervised_program_starts_with_no_thread_beside_it():
    code = """
import os, signal, threading, time
from replab.bootstrap import start_django
start_django()
from replab.processes import supervise

def program():
    print(threading.active_count(), flush=True)
    os.kill(os.getppid(), signal.SIGTERM)
    time.sleep(60)

supervise({"web": program})
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout == "1\n"


def test_the_setup_link_has_the_public_address_and_never_a_containers_name(installation):
    for environment, address in (
        ({}, "http://127.0.0.1:"),
        ({"REPLAB_URL": "https://a.test"}, "https://a.test/"),
    ):
        arguments = ("serve", "--host", "0.0.0.0", "--port", 0, "--no-workers")
        installation.server = installation.start(*arguments, **environment)
        assert installation.printed(r"(http\S+/setup/\S+)").startswith(address)
        installation.close()


def test_a_setting_that_is_no_number_is_named(installation):
    for variable in ("REPLAB_FEATURE_CACHE_GB", "REPLAB_ORPHANED_AFTER_SECONDS"):
        process = installation.start("release", "lab", **{variable: "50 GB"})
        assert process.wait(60) == 1
        assert process.log.read_text().startswith(f"{variable} is a number")
