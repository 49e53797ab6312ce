"""PostgreSQL and an S3 server on loopback, and a relay that can cut the connection to either."""

import itertools
import os
import shutil
import socket
import socketserver
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path

import pytest

from pigcrawl.extract.packed import zstd
from support.crawls import wait_for

#: With these variables, the AWS library looks nowhere else for keys.
KEYS = {
    "AWS_ACCESS_KEY_ID": "test",
    "AWS_SECRET_ACCESS_KEY": "test",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "AWS_MAX_ATTEMPTS": "1",
    "NO_PROXY": "127.0.0.1",
}
PASSWORD = "quince-jelly"

#: For tests of the store. The two cases cover both catalogs and both vaults.
BOTH = pytest.mark.parametrize("store", ["folder", "postgres+s3"])

_names = itertools.count()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def listens(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


def _postgres_programs():
    found = [*Path("/usr/lib/postgresql").glob("*/bin/initdb"), *filter(None, [shutil.which("initdb")])]
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL is not installed")
    return Path(found[-1]).resolve().parent


class Postgres:
    """A temporary PostgreSQL server. PostgreSQL refuses to run as root, so root runs it as the user `postgres`."""

    def __init__(self, *, is_durable=False):
        self._programs, self.port = _postgres_programs(), free_port()
        self._folder = Path(tempfile.mkdtemp(prefix="postgres-"))
        self._user = "postgres" if os.geteuid() == 0 else None
        (self._folder / "password").write_text(PASSWORD)
        if self._user:
            shutil.chown(self._folder, self._user)
        # A collation that ignores punctuation, as on most servers and unlike SQLite's.
        making = ["-U", "test", "-A", "md5", "--pwfile=password", "-E", "UTF8", "--locale=C", "--no-sync"]
        self._run("initdb", *making, "--locale-provider=icu", "--icu-locale=en-u-ka-shifted")
        settings = f"-p {self.port} -h 127.0.0.1 -k '' -c fsync={'on' if is_durable else 'off'}"
        self._run("pg_ctl", "start", "-l", "log", "-o", settings)
        self.pid = int((self._folder / "data" / "postmaster.pid").read_text().split()[0])

    def url(self, name, port=None):
        return f"postgresql://test:{PASSWORD}@127.0.0.1:{port or self.port}/{name}"

    def connect(self, url=None):
        import psycopg

        return psycopg.connect(url or self.url("postgres"), autocommit=True)

    def database(self):
        """Create a database, and return its URL."""
        with self.connect() as connection:
            connection.execute(f"CREATE DATABASE {(name := f'test_{next(_names)}')}")
        return self.url(name)

    def close(self):
        self._run("pg_ctl", "stop", "-m", "immediate")
        shutil.rmtree(self._folder)

    def _run(self, program, *words):
        command = [self._programs / program, "-D", "data", *words]
        subprocess.run(command, cwd=self._folder, user=self._user, check=True, stdout=subprocess.DEVNULL)


class S3:
    """A temporary S3 server, from moto."""

    def __init__(self, log=subprocess.DEVNULL):
        self.port = free_port()
        command = [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(self.port)]
        self._process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=log)
        self.environment = KEYS | {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{self.port}"}
        wait_for(lambda: listens(self.port))

    def bucket(self):
        """Create a bucket, and return the URL of a prefix in it."""
        client().create_bucket(Bucket=(name := f"test-{next(_names)}"))
        return f"s3://{name}/vault"

    def close(self):
        self._process.kill()
        self._process.wait()


class Relay:
    """A TCP relay that forwards connections to a port, until the test calls `cut`."""

    def __init__(self, port):
        self._open, self._is_cut, relay = set(), False, self

        class Handler(socketserver.BaseRequestHandler):
            def handle(self):
                if not relay._is_cut:
                    with socket.create_connection(("127.0.0.1", port)) as other:
                        relay._open |= {self.request, other}
                        threading.Thread(target=_pour, args=(other, self.request), daemon=True).start()
                        _pour(self.request, other)

        self._server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler)
        self._server.daemon_threads, self.port = True, self._server.server_address[1]
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.cut()
        self._server.shutdown()
        self._server.server_close()

    def cut(self):
        self._is_cut = True
        for each in list(self._open):
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)

    def mend(self):
        self._is_cut = False


def _pour(source, target):
    with suppress(OSError):
        target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while chunk := source.recv(65536):
            target.sendall(chunk)
    with suppress(OSError):
        target.shutdown(socket.SHUT_RDWR)


def overwrite(crawls, digest, content):
    """Change a stored file behind the vault's back. If `content` is None, delete the file."""
    vault = crawls.collection.vault
    place = vault.place(digest)
    if vault.is_local:
        place.unlink()
        if content is not None:
            place.write_bytes(content)
    else:
        _, _, bucket, key = place.split("/", 3)
        client().delete_object(Bucket=bucket, Key=key)
        if content is not None:
            client().put_object(Bucket=bucket, Key=key, Body=content)
    crawls.collection.close()


def set_aside(crawls):
    """The contents of the files that a repair has set aside."""
    if crawls.collection.vault.is_local:
        return [_unpacked(path.read_bytes()) for path in (crawls.home / "vault" / ".damaged").glob("*")]
    bucket = crawls.collection.home.vault_url.split("/")[2]
    listed = client().list_objects_v2(Bucket=bucket, Prefix="vault/.damaged/").get("Contents", [])
    return [_unpacked(client().get_object(Bucket=bucket, Key=each["Key"])["Body"].read()) for each in listed]


def _unpacked(content):
    with suppress(zstd.ZstdError):
        return zstd.decompress(content)
    return content


@cache
def client():
    import boto3

    return boto3.client("s3")
