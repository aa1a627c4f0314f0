import re
import signal
import socket
import subprocess
import sys
from pathlib import Path
from urllib.request import HTTPCookieProcessor, build_opener

from tests.daemon.processes import daemon, logged, until


def opened(link):
    with build_opener(HTTPCookieProcessor).open(link, timeout=120) as page:
        return page.read().decode()


def is_free(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) != 0


def test_a_taken_port_stops_nothing_and_the_console_ends_with_a_killed_daemon(turkseq):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        wanted = taken.getsockname()[1]
        with daemon("--marketplace", "local", "--console-port", str(wanted)) as process:
            address = logged(process, "console open")["url"]
            link = turkseq("console").stdout.strip()
            assert link.startswith(f"{address}/join/")
            assert "No jobs yet" in opened(link)
    port = int(address.rpartition(":")[2])
    assert port != wanted
    until(lambda: is_free(port))
    assert "`turkseq run` serves it" in turkseq("console").stderr


def test_the_demo_leaves_the_console_open_until_it_is_interrupted(monkeypatch):
    monkeypatch.setenv("TURKSEQ_CONSOLE_PORT", "0")
    command = [sys.executable, "-m", "turkseq", "demo", "--tasks", "10", "--console"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            link = next(found[0] for line in process.stdout if (found := re.search(r"http://\S+", line)))
            assert "What is the tone of this review?" in opened(link)
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 0
        finally:
            process.kill()
    assert not Path("home").exists()
