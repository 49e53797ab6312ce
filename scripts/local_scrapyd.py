"""Run scrapyd on loopback, with this clone deployed, until Ctrl-C."""

import argparse
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from scrapyd.website import Root
from twisted.web.pages import forbidden

CLONE = Path(__file__).resolve().parents[1]
CONFIG = """[scrapyd]
bind_address = 127.0.0.1
http_port = {port}
poll_interval = 0.2
webroot = local_scrapyd.LocalRoot
"""


class LocalRoot(Root):
    """scrapyd runs any egg that it is sent, and lets any web page that the user opens send one."""

    def getChildWithDefault(self, path, request):
        is_from_a_page = request.getHeader("Origin") or request.getHeader("Sec-Fetch-Site") == "cross-site"
        if is_from_a_page or request.getRequestHostname() not in (b"127.0.0.1", b"localhost"):
            return forbidden(message="Other sites' pages may not use this server.")
        return super().getChildWithDefault(path, request)


def listens(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=6800)
    port = parser.parse_args().port
    if listens(port):
        sys.exit(f"Port {port} is in use. For another: make scrapyd ARGS='--port {port + 1}'")
    url, home = f"http://127.0.0.1:{port}", Path(os.environ.get("PIGCRAWL_HOME") or CLONE).expanduser().absolute()
    # In the clone's own folder, Python would import the source in place of the egg.
    (folder := home / "data" / "scrapyd" / str(port)).mkdir(parents=True, exist_ok=True)
    (folder / "scrapyd.conf").write_text(CONFIG.format(port=port))
    (folder / "scrapy.cfg").write_text(f"[deploy:local]\nurl = {url}\n")
    path = os.pathsep.join(filter(None, [str(CLONE / "scripts"), os.environ.get("PYTHONPATH")]))
    environment = os.environ | {"PIGCRAWL_HOME": str(home), "PYTHONPATH": path}
    command = [sys.executable, "-m", "scrapyd", "--pidfile=", "--logfile=scrapyd.log"]
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with subprocess.Popen(command, cwd=folder, env=environment) as server, suppress(KeyboardInterrupt):
        try:
            while not listens(port):
                if server.poll() is not None:
                    sys.exit(f"scrapyd did not start: see {folder / 'scrapyd.log'}")
                time.sleep(0.05)
            deploy = [sys.executable, "-W", "ignore", "-m", "scrapyd_client.deploy", "local"]
            configured = os.environ | {"XDG_CONFIG_HOME": str(folder)}
            done = subprocess.run(deploy, cwd=CLONE, env=configured, capture_output=True, text=True)
            if '"status": "ok"' not in done.stdout:
                sys.exit(f"{done.stderr}{done.stdout}")
            print(f"scrapyd is at {url}, and keeps its crawls in {home}. Ctrl-C ends it.")
            print(f"To send it one: pigcrawl crawl --scrapyd {url} URL", flush=True)
            server.wait()
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
