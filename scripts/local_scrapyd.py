"""Run scrapyd on loopback, with a password and with this clone deployed, until Ctrl-C."""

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
TARGET = """[deploy:local]
url = {url}
username = $SCRAPYD_USERNAME
password = $SCRAPYD_PASSWORD
"""


class LocalRoot(Root):
    """scrapyd's web root, closed to other sites' pages, for which a browser would also send a saved password."""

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
    # Import late: scrapyd imports this script too, and must take pigcrawl from the egg.
    sys.path.insert(0, str(CLONE))
    from pigcrawl.jobs.scrapyd import passwords

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with passwords.issued(port) as password:
        run(port, {"SCRAPYD_USERNAME": passwords.USER, "SCRAPYD_PASSWORD": password}, passwords.path(port))


def run(port, login, netrc):
    """Start scrapyd and deploy. `login` is passed only in the environment, which other users cannot read."""
    url, home = f"http://127.0.0.1:{port}", Path(os.environ.get("PIGCRAWL_HOME") or CLONE).expanduser().absolute()
    # scrapyd needs a folder of its own: in the clone's, Python would import the source instead of the egg.
    (folder := home / "data" / "scrapyd" / str(port)).mkdir(parents=True, exist_ok=True)
    # Keep other users out: the folder has the eggs that scrapyd runs, and logs with each job's arguments.
    folder.chmod(0o700)
    (folder / "scrapyd.conf").write_text(CONFIG.format(port=port))
    (folder / "scrapy.cfg").write_text(TARGET.format(url=url))
    path = os.pathsep.join(filter(None, [str(CLONE / "scripts"), os.environ.get("PYTHONPATH")]))
    environment = os.environ | login | {"PIGCRAWL_HOME": str(home), "PYTHONPATH": path}
    command = [sys.executable, "-m", "scrapyd", "--pidfile=", "--logfile=scrapyd.log"]
    with subprocess.Popen(command, cwd=folder, env=environment) as server, suppress(KeyboardInterrupt):
        try:
            while not listens(port):
                if server.poll() is not None:
                    sys.exit(f"scrapyd did not start: see {folder / 'scrapyd.log'}")
                time.sleep(0.05)
            deploy = [sys.executable, "-W", "ignore", "-m", "scrapyd_client.deploy", "local"]
            configured = os.environ | login | {"XDG_CONFIG_HOME": str(folder), "no_proxy": "127.0.0.1"}
            done = subprocess.run(deploy, cwd=CLONE, env=configured, capture_output=True, text=True)
            if '"status": "ok"' not in done.stdout:
                sys.exit(f"{done.stderr}{done.stdout}")
            print(f"scrapyd is at {url}, and keeps its crawls in {home}. Ctrl-C ends it.")
            print(f"Its password is in {netrc}, where pigcrawl finds it.")
            print(f"For curl, add --netrc-file {netrc}; for scrapyd-deploy, set NETRC={netrc}")
            print(f"To send it one: pigcrawl crawl --scrapyd {url} URL", flush=True)
            server.wait()
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
