"""The vault in an S3-compatible bucket. Its keys are the folder's paths, so either can be copied into the other."""

import asyncio
import base64
import re
import threading
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import boto3
from boto3.exceptions import Boto3Error
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from s3transfer.exceptions import RetriesExceededError

from pigcrawl.errors import ArgumentError, NotFoundError, StorageError
from pigcrawl.extract import packed
from pigcrawl.extract.formats import HEAD
from pigcrawl.store.vault.body import MEMORY, Body, StoredBody
from pigcrawl.store.vault.download_cache import DownloadCache
from pigcrawl.store.vault.entries import VaultEntry
from pigcrawl.store.vault.vault import DIGEST, Place, Vault, sha256_of

T = TypeVar("T")

_URL = re.compile(r"s3://([\w.-]+)(?:/([^?#]*))?")
_AT_ONCE, _BACKLOG = 16, 128
# Seconds for which `note_mark` delays a write. Each is a request, and R2 takes one a second for a key.
_NOTE_DELAY = 2


class Bucket(Vault):
    """A vault in a bucket. `folder` holds files in transit. The endpoint and keys are found as the AWS tools do.

    A request that fails, after its retries, raises StorageError.
    """

    is_local = False

    def __init__(self, url: str, folder: Path, depth: int | str | None = None, *, create: bool = True) -> None:
        if not (parts := _URL.fullmatch(url)):
            raise ArgumentError("wrong PIGCRAWL_VAULT_URL: give s3://BUCKET or s3://BUCKET/PREFIX, with no key in it")
        self._bucket, self._prefix = parts[1], f"{(parts[2] or '').strip('/')}/".lstrip("/")
        # By default boto3 adds a CRC32 to each upload, and Cloudflare R2 refuses that beside a Content-MD5.
        checksums = dict.fromkeys(("request_checksum_calculation", "response_checksum_validation"), "when_required")
        config = Config(connect_timeout=10, read_timeout=30, max_pool_connections=2 * _AT_ONCE, **checksums)
        try:
            with self._errors():
                self._s3 = boto3.Session().client("s3", config=config)
        except ValueError as error:
            raise ArgumentError("wrong AWS_ENDPOINT_URL: give an http or https address") from error
        self._threads, self._waiting = ThreadPoolExecutor(_AT_ONCE), 0
        # The same bytes may arrive twice at once, under two extensions.
        self._turns = [threading.Lock() for _ in range(256)]
        self._notes: dict[str, tuple[str, threading.Timer]] = {}
        self._noting = threading.RLock()
        super().__init__(folder, depth, create=create)
        self.incoming.mkdir(parents=True, exist_ok=True)
        self._copies = DownloadCache(folder)

    def __str__(self) -> str:
        return self._place(self._prefix)

    @property
    def is_behind(self) -> bool:  # type: ignore[override]
        return self._waiting > _BACKLOG

    def set_mark(self, name: str, value: str) -> str:
        put = partial(self._s3.put_object, Bucket=self._bucket, Key=f"{self._prefix}.{name}", Body=value)
        with self._errors():
            try:
                put(IfNoneMatch="*")
            except ClientError as error:
                if self.mark(name) is None:
                    # Backblaze B2 has no conditional uploads.
                    if error.response["Error"].get("Code") != "NotImplemented":
                        raise
                    put()
        return self.mark(name) or value

    def replace_mark(self, name: str, value: str) -> None:
        with self._noting, self._errors():
            if waiting := self._notes.pop(name, None):
                waiting[1].cancel()
            self._s3.put_object(Bucket=self._bucket, Key=f"{self._prefix}.{name}", Body=value)

    def note_mark(self, name: str, value: str) -> None:
        with self._noting:
            if name in self._notes:
                timer = self._notes[name][1]
            else:
                (timer := threading.Timer(_NOTE_DELAY, self._write_notes)).start()
            self._notes[name] = value, timer

    def close(self) -> None:
        self._write_notes()
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._copies.close()

    def place(self, digest: str) -> Place | None:
        return next((self._place(found["Key"]) for found in self._objects(self.stem(digest))), None)

    def paths(self, digests: Collection[str]) -> dict[str, Path]:
        self._copies.expect(digests)
        return super().paths(digests)

    def body(self, digest: str, md5: str, *, is_read: bool) -> StoredBody:
        for found in () if is_read else self._objects(self.stem(digest)):
            with self._errors():
                start = self._s3.get_object(Bucket=self._bucket, Key=found["Key"], Range=f"bytes=0-{HEAD - 1}")
                return StoredBody(self.incoming / digest, digest, md5, (found["Size"], start["Body"].read()))
        return super().body(digest, md5, is_read=is_read)

    def keeping(self) -> AbstractContextManager[object]:
        return self._copies.keeping()

    def rehash(self, digest: str) -> str:
        for entry in self.entries(self.stem(digest)):
            return sha256_of(self.original(entry.name))
        return super().rehash(digest)

    def __iter__(self) -> Iterator[str]:
        for found in self._objects(""):
            stem = found["Key"].removeprefix(self._prefix).partition(".")[0]
            if DIGEST.fullmatch(digest := stem.rpartition("/")[2]) and stem == self.stem(digest):
                yield digest

    async def aadmit(self, body: Body, extension: str, *, is_new: bool = False) -> Place:
        self._waiting += 1
        try:
            return await asyncio.wrap_future(self._threads.submit(self.admit, body, extension, is_new=is_new))
        finally:
            self._waiting -= 1

    def admit(self, body: Body, extension: str, *, is_new: bool = False) -> Place:
        """Upload `body`, durably. If two machines give the same bytes two extensions, either object serves."""
        # A caller that gives up waiting discards the body. The checksum then keeps a truncated upload out.
        stem, source = self.stem(body.sha256), body.source()
        with self._turns[int(body.sha256[:2], 16)], self._errors():
            existing = None if is_new else next(self._objects(stem), None)
            key = existing["Key"] if existing else f"{self._prefix}{stem}.{extension}"
            if packed.is_packed(key):
                body = Body.of(self.incoming, source := packed.pack(_whole(source)))
            if not (existing and _has_same_bytes(existing, body)):
                self._upload(key, source, body.md5)
        return self._place(key)

    def write_entry(self, path: str, content: bytes) -> None:
        self._upload(self._prefix + self.name(path), content, Body.of(self.incoming, content).md5)

    def discard(self, digest: str) -> bool:
        self._copies.forget(digest.lower())
        return super().discard(digest)

    def entries(self, start: str) -> Iterator[VaultEntry]:
        return (VaultEntry(found["Key"].removeprefix(self._prefix), found["Size"]) for found in self._objects(start))

    def has_entry(self, name: str) -> bool:
        return any(entry.name == name for entry in self.entries(name))

    def chunks(self, name: str) -> Iterator[bytes]:
        with self._errors():
            try:
                body = self._s3.get_object(Bucket=self._bucket, Key=self._prefix + name)["Body"]
            except self._s3.exceptions.NoSuchKey:
                raise NotFoundError(f"the vault has no file {name}") from None
            with closing(body):
                yield from body.iter_chunks(MEMORY)

    def rename(self, name: str, new_name: str) -> None:
        self._copies.forget(VaultEntry(name, 0).digest)
        with self._errors():
            self._s3.copy({"Bucket": self._bucket, "Key": self._prefix + name}, self._bucket, self._prefix + new_name)
        self.remove(name)

    def remove(self, name: str) -> None:
        with self._errors():
            self._s3.delete_object(Bucket=self._bucket, Key=self._prefix + name)

    def sync(self, places: Collection[Place], *, one_by_one: bool = False) -> None:
        """Do nothing: each file was durable once the bucket had confirmed its upload."""

    def _upload(self, key: str, source: bytes | Path, md5: str) -> None:
        """The object gets no content type, so that a public bucket renders no crawled page."""
        with self._errors():
            if isinstance(source, Path):
                self._s3.upload_file(str(source), self._bucket, key)
            else:
                checksum = base64.b64encode(bytes.fromhex(md5)).decode()
                self._s3.put_object(Bucket=self._bucket, Key=key, Body=source, ContentMD5=checksum)
        self._copies.forget(VaultEntry(key, 0).digest)

    def _find(self, digest: str) -> Path | None:
        """The path of a local copy, which is downloaded if need be."""
        name = self.stem(digest).rpartition("/")[2]
        if path := self._copies.find(name):
            return path
        for entry in self.entries(self.stem(digest)):
            with suppress(NotFoundError):
                return self._copies.add(entry.name, self.chunks(entry.name))
        return None

    def _write_notes(self) -> None:
        with self._noting:
            for name, (value, _) in list(self._notes.items()):
                with suppress(StorageError):
                    self.replace_mark(name, value)

    def _objects(self, stem: str) -> Iterator[dict[str, Any]]:
        with self._errors():
            paginator = self._s3.get_paginator("list_objects_v2")
            for page in paginator.paginate(Bucket=self._bucket, Prefix=self._prefix + stem):
                yield from page.get("Contents", ())

    def _for_each(self, find: Callable[[str], T | None], digests: Collection[str]) -> dict[str, T]:
        wanted = list(dict.fromkeys(digests))
        return {digest: found for digest, found in zip(wanted, self._threads.map(find, wanted), strict=True) if found}

    def _place(self, key: str) -> str:
        return f"s3://{self._bucket}/{key}"

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except (BotoCoreError, ClientError, Boto3Error, RetriesExceededError) as error:
            raise StorageError(f"cannot use the bucket {self}: {' '.join(str(error).split())}") from error


def _whole(source: bytes | Path) -> bytes:
    return source if isinstance(source, bytes) else source.read_bytes()


def _has_same_bytes(found: dict[str, Any], body: Body) -> bool:
    """A small object's ETag is its MD5, unless the bucket encrypts it. Large files are left to `verify`."""
    return bool(found["Size"] == body.size and (not body.is_in_memory or found["ETag"].strip('"') == body.md5))
