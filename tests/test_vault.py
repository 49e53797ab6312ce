"""The vault, used on its own."""

import asyncio
import hashlib
import io
import threading

import pytest
from support.crawls import wait_for
from support.media import picture

from pigcrawl import PigcrawlError, Vault
from pigcrawl.store import locks
from pigcrawl.store.body import Body


def test_put_get_exists_delete(tmp_path):
    vault, content = Vault(tmp_path), picture()
    digest = vault.put(content)
    assert digest == hashlib.sha256(content).hexdigest()
    assert vault.path(digest) == tmp_path / digest[:2] / digest[2:4] / f"{digest}.png"
    assert vault.path(digest).stat().st_mode & 0o222 == 0
    assert (vault.get(digest), vault.exists(digest), list(vault)) == (content, True, [digest])
    assert (vault.delete(digest), vault.delete(digest), vault.exists(digest)) == (True, False, False)
    with pytest.raises(PigcrawlError, match="has no file"):
        vault.get(digest)


def test_async_use_stores_the_same_bytes_once(tmp_path):
    vault, content = Vault(tmp_path), b"large" * 2**20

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


def test_a_digest_has_one_path_whatever_it_is_served_as(tmp_path):
    vault = Vault(tmp_path)
    path = vault.path(vault.put(b"p {}"))
    body = Body(vault.incoming)
    body.write(b"p {}")
    assert vault.admit(body, "css") == path


@pytest.mark.parametrize("damaged", [b"", b"wh\0le"])
def test_a_damaged_file_is_replaced(tmp_path, damaged):
    vault = Vault(tmp_path)
    path = vault.path(vault.put(b"whole"))
    path.chmod(0o644)
    path.write_bytes(damaged)
    assert vault.get(vault.put(b"whole")) == b"whole"


def test_the_depth_is_fixed_when_the_vault_is_made(tmp_path):
    digest = Vault(tmp_path, depth=1).put(b"a")
    assert Vault(tmp_path, depth=3).path(digest).parent == tmp_path / digest[:2]
    with pytest.raises(PigcrawlError, match="PIGCRAWL_VAULT_DEPTH"):
        Vault(tmp_path / "other", depth="deep")


@pytest.mark.parametrize("digest", ["", "../../etc/hostname", "ab"])
def test_only_a_digest_names_a_file(tmp_path, digest):
    with pytest.raises(PigcrawlError, match="not a SHA-256"):
        Vault(tmp_path).delete(digest)


def test_deleting_waits_for_a_writer_and_goes_before_its_next_file(tmp_path):
    vault = Vault(tmp_path)
    digest, holds = vault.put(b"a"), locks.Holds(tmp_path)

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
