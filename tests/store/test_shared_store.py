"""What PostgreSQL and a bucket add: writers side by side, locks across machines, and connections that break."""

import asyncio
import hashlib
import json
import random
import signal
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from sqlalchemy import event
from support.crawls import wait_for
from support.media import picture
from support.server import Answer, word
from support.stores import PASSWORD, Relay, client, free_port

from pigcrawl import Analyser, Analysis, Collection, PigcrawlError
from pigcrawl.store.catalog import changes, models
from pigcrawl.store.catalog.catalog import Catalog
from pigcrawl.store.catalog.crawls import claims
from pigcrawl.store.catalog.databases import postgres as database
from pigcrawl.store.catalog.writing import pairing
from pigcrawl.store.catalog.writing.writer import TEXT_FIELDS, Batch, BatchWriter, Capture, File


@pytest.fixture
def store():
    return "postgres"


@pytest.fixture
def catalog(crawls):
    with closing(Catalog(crawls.collection.home, create=True)) as catalog:
        yield catalog


def held(site, crawls, **how):
    """A crawl that has saved all but `/slow`."""
    process = crawls.start("images", site(), **how)
    wait_for(lambda: site.visits_to("/slow") and crawls.outcomes(site).get("/quick") == "stored")
    return process


def pages(*words):
    batch = Batch(job={"counts": Counter()})
    for number, each in enumerate(words):
        batch.files.append(file := File(each.encode().hex().ljust(64, "0"), "0" * 32, 1, "text/html"))
        text = dict.fromkeys(TEXT_FIELDS) | {"text": each}
        batch.captures[number] = Capture(f"http://a.test/{each}", "page", 200, sha256=file.sha256, text=text)
    return batch


def writer(catalog, name):
    claim = claims.JobClaim(catalog, "text", [name], {})
    job = claim.start({"options": {}, "typed_seeds": 1, "keywords": []}, None)
    return claim, BatchWriter(claim.catalog, pairing.vault_of(catalog), job.id)


def test_the_index_misses_nothing_when_transactions_commit_out_of_order(crawls, catalog, monkeypatch):
    (early, first), (late, second) = writer(catalog, "first"), writer(catalog, "second")
    has_logged, may_commit, log = threading.Event(), threading.Event(), changes.log

    def log_and_dawdle(*given):
        monkeypatch.undo()
        log(*given)
        has_logged.set()
        may_commit.wait()

    monkeypatch.setattr(changes, "log", log_and_dawdle)
    with closing(early), closing(late), ThreadPoolExecutor(1) as pool:
        committing = pool.submit(first.commit, pages("apple"))
        try:
            wait_for(has_logged.is_set)
            second.commit(pages("beech"))
            assert [row.url for row in crawls.collection.search("apple OR beech")] == ["http://a.test/beech"]
        finally:
            may_commit.set()
        committing.result()
    assert len(crawls.collection.search("apple OR beech")) == 2


def test_writers_that_meet_the_same_files_neither_deadlock_nor_capture_them_twice(crawls, catalog):
    words = [word(n) for n in range(200)]

    def write(seed):
        claim, own = writer(catalog, str(seed))
        with closing(claim):
            for start in range(0, len(words), 50):
                own.commit(pages(*random.Random(seed).sample(words[start : start + 50], 50)))

    pairing.vault_of(catalog)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(4)))
    with catalog.reading() as connection:
        assert len(connection.execute(models.captures.select()).all()) == len(words)


def test_a_node_that_has_frozen_loses_its_job_and_writes_nothing_more(site, crawls, gate, monkeypatch):
    slow = held(site, crawls)
    slow.send_signal(signal.SIGSTOP)
    assert "already running" in crawls.finish(crawls.start("images", site()), 1)
    monkeypatch.setattr(database, "LEASE", 0.01)
    wait_for(lambda: crawls.status == "stopped")
    monkeypatch.undo()
    site["/slow"] = "Medlar"
    gate.set()
    assert "Job 1 resumes" in crawls.run("images", site())
    before = crawls.collection.jobs(), list(crawls.collection.report())
    slow.send_signal(signal.SIGCONT)
    assert "cannot use the catalog's database" in crawls.finish(slow)
    assert (crawls.collection.jobs(), list(crawls.collection.report())) == before
    assert (crawls.status, crawls.found(site, "medlar OR sloe")) == ("finished", ["/slow"])
    assert len(crawls.collection.history(site("/slow"))) == 1


def test_a_claim_whose_connection_was_interrupted_does_not_connect_again(catalog):
    claim, own = writer(catalog, "first")

    def interrupt(*_):
        raise KeyboardInterrupt

    with closing(claim):
        with pytest.raises(KeyboardInterrupt), claim.catalog.writing() as connection:
            event.listen(connection, "after_cursor_execute", interrupt, once=True)
            connection.execute(models.jobs.select())
        assert claim.is_asked_to_stop()
        with pytest.raises(PigcrawlError, match="closed the connection"):
            own.commit(pages("apple"))


def test_a_lost_database_stops_the_job_resumably(site, crawls, postgres, gate):
    with Relay(postgres.port) as relay:
        url = crawls.environment["PIGCRAWL_DATABASE_URL"].replace(f":{postgres.port}", f":{relay.port}")
        process = held(site, crawls, settings={"PIGCRAWL_DATABASE_URL": url})
        relay.cut()
        log = crawls.finish(process)
    assert "Stopped: cannot use the catalog's database" in log and PASSWORD not in log
    wait_for(lambda: crawls.status == "stopped")
    gate.set()
    crawls.run("images", site())
    assert (crawls.outcomes(site), len(crawls.collection.jobs())) == (
        dict.fromkeys(["/", "/quick", "/slow"], "stored"),
        1,
    )


@pytest.mark.parametrize("store", ["postgres+s3"])
def test_a_lost_bucket_stops_the_job_resumably(site, crawls, s3, gate):
    with Relay(s3.port) as relay:
        crawls.environment["AWS_ENDPOINT_URL"] = f"http://127.0.0.1:{relay.port}"
        process = held(site, crawls)
        relay.cut()
        gate.set()
        crawls.finish(process)
        [job] = crawls.collection.jobs()
        assert (job.status, crawls.outcomes(site)["/slow"]) == ("stopped", "pending")
        assert "cannot use the bucket s3://" in job.obstacles[0]
        assert b"cannot use the bucket" in crawls.command("verify", "--repair").stderr
        relay.mend()
        items = crawls.items("images", site())
    assert all(item["vault_path"].startswith(crawls.collection.home.vault_url) for item in items.values())
    assert (len(items), crawls.status, list(crawls.collection.verify())) == (3, "finished", [])


@pytest.mark.parametrize("store", ["postgres+s3"])
def test_the_work_that_follows_a_crawl_reads_from_both(site, crawls, serve, chromium):
    class Sizes(Analyser):
        name = "sizes"

        def analyse(self, path):
            return Analysis(f"bytes{path.stat().st_size}")

    site.update({"/": "<link rel=stylesheet href=s><p>Quince<img src=a alt=Heron>", "/a": picture()})
    site["/s"] = Answer("p { color: red }", "text/css")
    crawls.run("site", site(), screenshots="true")
    collection = crawls.collection
    assert collection.path(site(), "screenshot").read_bytes().startswith(b"\x89PNG")
    assert collection.analyse(Sizes()).handled == 1 and crawls.found(site, f"bytes{len(picture())}") == ["/a"]
    assert {change.change for change in collection.diff()} == {"new"}
    server = serve()
    assert server.ask("GET", "/api/stats").json["files"] == 4
    assert server.ask("GET", f"/api/media/{hashlib.sha256(picture()).hexdigest()}").status == 200
    assert collection.export("wacz", wacz := crawls.folder / "a.wacz").pages == 1
    assert collection.purge_html(1).files == 1 and collection.purge(1).files == 3
    assert collection.import_files(wacz).counts["image"] == 1
    assert (crawls.found(site, "heron"), list(collection.verify())) == (["/a"], [])


def test_a_job_is_stopped_from_another_machine(site, crawls, gate, tmp_path):
    process = held(site, crawls)
    with Collection(tmp_path / "other", database_url=crawls.collection.home.database_url) as other:
        assert other.stop(1).status == "stopped"
    assert "Job 1 stopped" in crawls.finish(process)


def test_deleting_waits_for_a_writer_and_goes_before_its_next_file(catalog, tmp_path):
    order = []

    def delete():
        with catalog.database.deleting(tmp_path):
            order.append("deleted")

    async def write(session):
        await (holds := session.holds(tmp_path)).take()
        threading.Thread(target=delete).start()
        wait_for(lambda: session.deleter_waits)
        next_file = asyncio.ensure_future(holds.take())
        await asyncio.sleep(0)
        order.append("committed")
        holds.release(1)
        await next_file
        order.append("next")

    with closing(catalog.database.session()) as session:
        asyncio.run(write(session))
    assert order == ["committed", "deleted", "next"]


def test_what_postgresql_cannot_index_or_hold_as_it_comes_is_kept(site, crawls):
    long = "/" + random.Random(0).randbytes(3000).hex()
    item = f"<item><link>{site(long)}</link></item>"
    site["/"] = f"<link rel=alternate type=application/rss+xml href={long}.rss><img src={long}.png alt=Heron>"
    site[f"{long}.rss"] = Answer(f"<rss version='2.0'><channel>{item}</channel></rss>", "application/xml")
    product = {"@type": "Product", "name": "Jam \0", "offers": {"price": 2}}
    site[long] = f'<script type="application/ld+json">{json.dumps(product)}</script>Jam <img src={long}.png alt=Heron>'
    site[f"{long}.png"] = picture()
    for spider in ("feed", "products"):
        crawls.run(spider, site())
        assert crawls.outcomes(site)[long] in ("stored", "unchanged")
    assert (crawls.found(site, "heron", type="image"), crawls.found(site, "jam", type="product")) == (
        [f"{long}.png"],
        [long],
    )
    assert site(long) in [entry["url"] for entry in crawls.collection.entries()]
    assert "product 1" in "".join(crawls.collection.summary())
    for ask in (lambda: crawls.collection.summary(2**70), lambda: crawls.collection.file("\0")):
        with pytest.raises(PigcrawlError, match=r"no (job|file)"):
            ask()


@pytest.mark.parametrize("store", ["postgres+s3"])
def test_a_catalog_and_a_vault_of_different_collections_are_refused(site, crawls, s3, postgres, tmp_path):
    site["/"] = "Quince"
    crawls.run("text", site())
    home = crawls.collection.home
    mixed = [(home.database_url, ""), (home.database_url, s3.bucket()), ("", home.vault_url)]
    for number, (database_url, vault_url) in enumerate([*mixed, (postgres.database(), home.vault_url)]):
        with Collection(tmp_path / str(number), database_url=database_url, vault_url=vault_url) as other:
            Catalog(other.home, create=True).close()
            with pytest.raises(PigcrawlError, match="must be the same wherever"):
                list(other.verify(repair=True))
    assert list(crawls.collection.verify()) == []


@pytest.mark.parametrize("store", ["folder"])
def test_a_folder_that_was_copied_into_a_bucket_is_the_same_vault(site, crawls, s3):
    site["/"] = "Quince"
    crawls.run("text", site())
    url, folder = s3.bucket(), crawls.collection.home.vault
    for path in filter(lambda path: path.is_file(), folder.rglob("*")):
        client().upload_file(str(path), url.split("/")[2], f"vault/{path.relative_to(folder)}")
    with Collection(crawls.home, vault_url=url) as moved:
        assert (moved.path(site()).read_bytes(), list(moved.verify())) == (b"Quince", [])


@pytest.mark.parametrize(
    ("database_url", "vault_url", "message"),
    [
        ("mysql://ann:{password}@127.0.0.1/a", "", "wrong PIGCRAWL_DATABASE_URL"),
        ("postgresql://ann:a@{password}@127.0.0.1/a", "", "with %40 for an @"),
        ("postgres://ann:{password}@127.0.0.1:{port}/a", "", "Connection refused"),
        ("", "s3://key:{password}@bucket", "wrong PIGCRAWL_VAULT_URL"),
        ("", "s3://no-such-bucket", "does not exist"),
    ],
)
def test_a_wrong_address_gives_one_line_without_its_password(s3, tmp_path, database_url, vault_url, message):
    urls = [url.format(password=PASSWORD, port=free_port()) for url in (database_url, vault_url)]
    with pytest.raises(PigcrawlError, match=message) as caught:
        Collection(tmp_path, database_url=urls[0], vault_url=urls[1]).vault.put(b"a")
    assert PASSWORD not in str(caught.value) and "\n" not in str(caught.value)
