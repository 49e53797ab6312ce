"""The vault, used on its own."""

import asyncio
import fcntl
import hashlib
import io
import os
import threading
from functools import partial

import pytest
from botocore.awsrequest import AWSResponse
from botocore.httpsession import URLLib3Session
from support.crawls import wait_for
from support.media import picture
from support.stores import overwrite
from urllib3 import HTTPResponse

from pigcrawl import PigcrawlError, Vault
from pigcrawl.store import disk, locks
from pigcrawl.store.vault import download_cache
from pigcrawl.store.vault.body import Body
from pigcrawl.store.vault.bucket import Bucket


@pytest.fixture(params=["folder", "bucket"])
def open_vault(request, tmp_path):
    """Each call opens the same one anew."""
    if request.param == "folder":
        return partial(Vault, tmp_path)
    return partial(Bucket, request.getfixturevalue("s3").bucket(), tmp_path)


def test_put_get_exists_delete(open_vault):
    vault, content = open_vault(), picture()
    digest = vault.put(content)
    assert digest == hashlib.sha256(content).hexdigest()
    assert str(vault.place(digest)) == f"{str(vault).rstrip('/')}/{digest[:2]}/{digest[2:4]}/{digest}.png"
    assert vault.path(digest).stat().st_mode & 0o222 == 0
    assert (vault.get(digest), vault.exists(digest), list(vault)) == (content, True, [digest])
    assert (vault.delete(digest), vault.delete(digest), vault.exists(digest)) == (True, False, False)
    with pytest.raises(PigcrawlError, match="has no file"):
        vault.get(digest)


def test_async_use_stores_the_same_bytes_once(open_vault):
    vault, content = open_vault(), b"large" * 2**21

    async def use():
        [digest] = set(await asyncio.gather(*(vault.aput(io.BytesIO(content)) for _ in range(4))))
        return (
            list(vault) == [digest],
            await vault.aget(digest),
            await vault.adelete(digest),
            await vault.aexists(digest),
        )

    assert asyncio.run(use()) == (True, content, True, False)
    assert list(vault.incoming.iterdir()) == []


def test_a_digest_has_one_path_whatever_it_is_served_as(open_vault):
    vault = open_vault()
    path = vault.place(vault.put(b"p {}"))
    body = Body(vault.incoming)
    body.write(b"p {}")
    assert vault.admit(body, "css") == path


@pytest.mark.parametrize("damaged", [b"", b"wh\0le"])
@pytest.mark.parametrize("store", ["folder", "s3"])
def test_a_damaged_file_is_replaced(crawls, damaged):
    overwrite(crawls, crawls.collection.vault.put(b"whole"), damaged)
    assert crawls.collection.vault.get(crawls.collection.vault.put(b"whole")) == b"whole"


def test_the_depth_is_fixed_when_the_vault_is_made(open_vault):
    with pytest.raises(PigcrawlError, match="PIGCRAWL_VAULT_DEPTH"):
        open_vault(depth="deep")
    digest, vault = open_vault(depth=1).put(b"a"), open_vault(depth=3)
    assert vault.name(vault.place(digest)) == f"{digest[:2]}/{digest}.txt"


@pytest.mark.parametrize("digest", ["", "../../etc/hostname", "ab"])
def test_only_a_digest_names_a_file(open_vault, digest):
    with pytest.raises(PigcrawlError, match="not a SHA-256"):
        open_vault().delete(digest)


def test_copies_of_a_buckets_files_take_bounded_room_and_go_with_it(s3, tmp_path, monkeypatch):
    monkeypatch.setattr(download_cache, "_BYTES", 2)
    monkeypatch.setattr(download_cache, "_FILES", 1)
    vault = Bucket(s3.bucket(), tmp_path)
    digests = [vault.put(bytes([n])) for n in range(6)]
    with vault.keeping():
        assert [path.exists() for path in list(map(vault.path, digests[:4]))] == [True] * 4
    paths = list(map(vault.path, digests))
    assert [path.exists() for path in paths] == [False] * 4 + [True] * 2
    vault.close()
    assert not any(path.exists() for path in paths)


def test_deleting_waits_for_a_writer_and_goes_before_its_next_file(tmp_path):
    vault = Vault(tmp_path)
    digest, holds = vault.put(b"a"), locks.FileHolds(tmp_path)

    def deleter_waits():
        with locks.locked(tmp_path / ".gate", shared=True, wait=False) as is_free:
            return not is_free

    async def write():
        await holds.take()
        threading.Thread(target=vault.delete, args=(digest,)).start()
        wait_for(deleter_waits)
        next_file = asyncio.ensure_future(holds.take())
        await asyncio.sleep(0)
        assert vault.exists(digest) and not next_file.done()
        holds.release(1)
        await next_file

    asyncio.run(write())
    assert not vault.exists(digest)


def test_a_bucket_that_takes_neither_a_condition_nor_two_checksums(s3, tmp_path, monkeypatch):
    """As Backblaze B2 and Cloudflare R2 answer. All else goes on to the test's S3 server."""
    refused, send = [], URLLib3Session.send

    def fussy(session, request):
        names = " ".join(request.headers).lower()
        if "if-none-match" in names or ("content-md5" in names and "checksum" in names):
            refused.append(code := "NotImplemented" if "if-none-match" in names else "InvalidRequest")
            body = HTTPResponse(io.BytesIO(f"<Error><Code>{code}</Code></Error>".encode()), preload_content=False)
            return AWSResponse(request.url, 501 if code == "NotImplemented" else 400, {}, body)
        return send(session, request)

    url = s3.bucket()
    monkeypatch.setattr(URLLib3Session, "send", fussy)
    vault = Bucket(url, tmp_path, depth=1)
    assert (vault.get(vault.put(b"a")), vault.set_mark("depth", "3")) == (b"a", "1")
    assert set(refused) == {"NotImplemented"}


def test_on_macos_the_drive_is_flushed_once_after_all_files(tmp_path, monkeypatch):
    vault, calls = Vault(tmp_path), []
    places = [vault.place(vault.put(content)) for content in (b"a", b"b")]
    monkeypatch.setattr(disk, "sync_file_system", lambda _: False)
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", lambda _, command: calls.append(command))
    monkeypatch.setattr(os, "fsync", lambda _: calls.append("fsync"))
    vault.sync(places)
    # Two files, two folders for each, and the vault's own.
    assert calls == ["fsync"] * 7 + [51]
