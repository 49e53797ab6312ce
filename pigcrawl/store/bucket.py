"""The vault in an S3-compatible bucket. Its keys are the folder's paths, so either can be copied into the other."""

import asyncio
import base64
import hashlib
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
from pigcrawl.extract.formats import HEAD
from pigcrawl.store.body import MEMORY, Body, StoredBody
from pigcrawl.store.downloaded import Downloaded
from pigcrawl.store.vault import DIGEST, Place, Vault

T = TypeVar("T")

_URL = re.compile(r"s3://([\w.-]+)(?:/([^?#]*))?")
_AT_ONCE, _BACKLOG = 16, 128


class Bucket(Vault):
    """`folder` is for files on their way. The endpoint and the keys come from where the AWS tools find them.

    A request that fails, after its retries, raises StorageError.
    """

    is_local = False

    def __init__(self, url: str, folder: Path, depth: int | str | None = None) -> None:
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
        super().__init__(folder, depth)
        self.incoming.mkdir(parents=True, exist_ok=True)
        self._copies = Downloaded(folder)

    def __str__(self) -> str:
        return self._place(self._prefix)

    @property
    def is_behind(self) -> bool:  # type: ignore[override]
        return self._waiting > _BACKLOG

    def mark(self, name: str) -> str | None:
        with self._errors(), suppress(self._s3.exceptions.NoSuchKey):
            return str(self._s3.get_object(Bucket=self._bucket, Key=f"{self._prefix}.{name}")["Body"].read().decode())
        return None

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

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._copies.close()

    def place(self, digest: str) -> Place | None:
        return next((self._place(found["Key"]) for found in self._objects(self._stem(digest))), None)

    def places(self, digests: Collection[str]) -> dict[str, Place]:
        return self._for_each(self.place, digests)

    def paths(self, digests: Collection[str]) -> dict[str, Path]:
        self._copies.expect(digests)
        return self._for_each(self._find, digests)

    def body(self, digest: str, md5: str, *, is_read: bool) -> StoredBody:
        for found in () if is_read else self._objects(self._stem(digest)):
            with self._errors():
                start = self._s3.get_object(Bucket=self._bucket, Key=found["Key"], Range=f"bytes=0-{HEAD - 1}")
                return StoredBody(self.incoming / digest, digest, md5, (found["Size"], start["Body"].read()))
        return super().body(digest, md5, is_read=is_read)

    def keeping(self) -> AbstractContextManager[object]:
        return self._copies.keeping()

    def rehash(self, digest: str) -> str:
        if hashed := self._read(digest, lambda _, chunks: _sha256(chunks)):
            return hashed
        raise NotFoundError(f"the vault has no file {digest}")

    def __iter__(self) -> Iterator[str]:
        for found in self._objects(""):
            stem = found["Key"].removeprefix(self._prefix).partition(".")[0]
            if DIGEST.fullmatch(digest := stem.rpartition("/")[2]) and stem == self._stem(digest):
                yield digest

    async def aadmit(self, body: Body, extension: str, *, is_new: bool = False) -> Place:
        self._waiting += 1
        try:
            return await asyncio.wrap_future(self._threads.submit(self.admit, body, extension, is_new=is_new))
        finally:
            self._waiting -= 1

    def admit(self, body: Body, extension: str, *, is_new: bool = False) -> Place:
        """It is durable at once. Two machines may yet give the same bytes two extensions, and either then serves."""
        # Whoever gives up waiting for this call discards the body. The checksum then keeps what is left out.
        stem, source = self._stem(body.sha256), body.source()
        with self._turns[int(body.sha256[:2], 16)], self._errors():
            existing = None if is_new else next(self._objects(stem), None)
            key = existing["Key"] if existing else f"{self._prefix}{stem}.{extension}"
            if existing and _holds(existing, body):
                return self._place(key)
            # It gets no content type, so that a bucket that is public shows no crawled page.
            if isinstance(source, Path):
                self._s3.upload_file(str(source), self._bucket, key)
            else:
                checksum = base64.b64encode(bytes.fromhex(body.md5)).decode()
                self._s3.put_object(Bucket=self._bucket, Key=key, Body=source, ContentMD5=checksum)
        self._copies.forget(body.sha256)
        return self._place(key)

    def discard(self, digest: str) -> bool:
        self._copies.forget(digest.lower())
        keys = [found["Key"] for found in self._objects(self._stem(digest))]
        with self._errors():
            for key in keys:
                self._s3.delete_object(Bucket=self._bucket, Key=key)
        return bool(keys)

    def set_aside(self, digest: str) -> None:
        for found in self._objects(self._stem(digest)):
            aside = f"{self._prefix}.damaged/{found['Key'].rpartition('/')[2]}"
            with self._errors():
                self._s3.copy({"Bucket": self._bucket, "Key": found["Key"]}, self._bucket, aside)
        self.discard(digest)

    def sync(self, places: Collection[Place], *, one_by_one: bool = False) -> None:
        """The bucket answered for each when it was admitted."""

    def _find(self, digest: str) -> Path | None:
        """A copy on this machine."""
        name = self._stem(digest).rpartition("/")[2]
        return self._copies.find(name) or self._read(digest, self._copies.add)

    def _read(self, digest: str, use: Callable[[str, Iterator[bytes]], T]) -> T | None:
        """What `use` makes of the file's name and its chunks; None if there is no such file."""
        for found in self._objects(self._stem(digest)):
            with (
                self._errors(),
                suppress(self._s3.exceptions.NoSuchKey),
                closing(self._s3.get_object(Bucket=self._bucket, Key=found["Key"])["Body"]) as body,
            ):
                return use(found["Key"].removeprefix(self._prefix), body.iter_chunks(MEMORY))
        return None

    def _objects(self, stem: str) -> Iterator[dict[str, Any]]:
        with self._errors():
            listing = self._s3.get_paginator("list_objects_v2")
            for page in listing.paginate(Bucket=self._bucket, Prefix=self._prefix + stem):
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


def _sha256(chunks: Iterator[bytes]) -> str:
    hashed = hashlib.sha256()
    for chunk in chunks:
        hashed.update(chunk)
    return hashed.hexdigest()


def _holds(found: dict[str, Any], body: Body) -> bool:
    """The tag of a small object is its MD5, unless the bucket encrypts it. Large files are left to `verify`."""
    return bool(found["Size"] == body.size and (not body.is_in_memory or found["ETag"].strip('"') == body.md5))
