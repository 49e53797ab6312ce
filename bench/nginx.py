"""A folder, served by nginx on loopback."""

import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

CONFIG = """
{modules}
daemon off;
master_process off;
pid {work}/nginx.pid;
events {{}}
http {{
    types {{
        text/html html; text/css css; text/plain txt; text/javascript js;
        image/png png; image/gif gif; image/jpeg jpg; image/svg+xml svg;
    }}
    default_type application/octet-stream;
    log_format brief '$status $body_bytes_sent $request_uri';
    access_log {work}/access.log brief;
    {temporary}
    server {{ listen 127.0.0.1:{port}; root {root}; {locations} }}
}}
"""
ECHO = "load_module /usr/lib/nginx/modules/ngx_http_echo_module.so;"
LATE = "location / {{ echo_sleep {}; echo_exec @now; }} location @now {{ }}"


class Served:
    """A running nginx: its URL, and its access log."""

    def __init__(self, url, log):
        self.url, self._log = url, log

    def take_responses(self):
        """Return the status, the body's length and the path of each response since the last call."""
        lines = self._log.read_text().splitlines()
        self._log.write_text("")
        return [(int(status), int(size), path) for status, size, path in (line.split(" ", 2) for line in lines)]

    def take_paths(self):
        """Return the paths that were served with status 200 since the log was last taken."""
        return {path for status, _, path in self.take_responses() if status == 200}


@contextmanager
def serve(root, latency=0):
    """Serve the folder `root`, and delay each response by `latency` seconds."""
    program = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    if not program or not Path(root).is_dir():
        sys.exit(f"This needs nginx, and the folder {root}.")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as work:
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        temporary = " ".join(f"{kind}_temp_path {work};" for kind in kinds)
        config = Path(work, "nginx.conf")
        late = {"modules": ECHO * bool(latency), "locations": LATE.format(latency) * bool(latency)}
        config.write_text(CONFIG.format(work=work, port=port, root=root, temporary=temporary, **late))
        with subprocess.Popen([program, "-c", config, "-e", f"{work}/error.log"]) as server:
            try:
                while server.poll() is None and not Path(work, "nginx.pid").exists():
                    time.sleep(0.02)
                yield Served(f"http://127.0.0.1:{port}/", Path(work, "access.log"))
            finally:
                server.terminate()
