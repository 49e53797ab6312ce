import os
import shutil
import signal
import threading
from contextlib import closing, suppress
from unittest import mock

import pytest
from support.crawls import Crawls
from support.media import program
from support.server import Site, anchors
from support.stores import S3, Postgres

from pigcrawl import PigcrawlError
from pigcrawl.store.catalog.catalog import Catalog
from pigcrawl.store.home import Home


def pytest_configure():
    # Without keys, the AWS library would ask a cloud machine's metadata service for some.
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    # A shell starts a background command with SIGINT ignored, and every process that we start would inherit that, so
    # the tests that press Ctrl-C would hang. With a handler here, a new program starts with the default action.
    if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Run the tests that share a module's fixture in one worker. Otherwise each worker would set it up again."""
    for item in items:
        fixtures = (each for found in item._fixtureinfo.name2fixturedefs.values() for each in found)
        if any(each.scope == "module" for each in fixtures) and not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group(item.path.stem))


def pytest_make_parametrize_id(val, argname):
    """Keep bytes out of test ids: compressed bytes contain a timestamp, and xdist workers must agree on every id."""
    return argname if isinstance(val, bytes) else None


@pytest.fixture
def site():
    with Site() as site:
        yield site


@pytest.fixture
def gate(site):
    """An event that holds back the response to `/slow` until the test sets it."""
    gate = threading.Event()
    site.update({"/": anchors("quick", "slow"), "/quick": "Quince", "/slow": lambda _: gate.wait() and "Sloe"})
    yield gate
    gate.set()


@pytest.fixture
def elsewhere():
    """A second site, on another port."""
    with Site() as site:
        yield site


@pytest.fixture(scope="session")
def postgres():
    with closing(Postgres()) as server:
        yield server


@pytest.fixture(scope="session")
def s3():
    with closing(S3()) as server, mock.patch.dict(os.environ, server.environment):
        yield server


def pytest_addoption(parser):
    parser.addoption("--store", default="folder", help="The store for tests that do not choose one.")


@pytest.fixture
def store(request):
    """`folder`, `postgres`, `s3` or `postgres+s3`. A test that is about stores takes it as a parameter."""
    return request.config.option.store


def _urls(request, store):
    database = request.getfixturevalue("postgres").database() if "postgres" in store else ""
    return database, request.getfixturevalue("s3").bucket() if "s3" in store else ""


@pytest.fixture
def crawls(request, tmp_path, store):
    crawls = Crawls(tmp_path, *_urls(request, store))
    yield crawls
    crawls.close()


@pytest.fixture
def no_screenshots(crawls):
    """For `site` crawls of hundreds of pages, where a screenshot of each would take minutes."""
    crawls.takes_screenshots = False


@pytest.fixture
def serve(crawls):
    """Starts `pigcrawl serve` with these options. The crawls that it starts are stopped afterwards."""
    from support.web import Server

    servers = []
    yield lambda *options, **how: servers.append(Server(crawls, *options, **how)) or servers[-1]
    with suppress(PigcrawlError):
        for job in crawls.collection.jobs():
            with suppress(PigcrawlError):
                crawls.collection.stop(job.id)
    for server in servers:
        server.close()


@pytest.fixture
def browser():
    from support.web import chromium

    with chromium() as browser:
        yield browser


@pytest.fixture
def chromium():
    program("chromium")


@pytest.fixture(scope="session")
def empty_catalog(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("empty"))
    Catalog(home, create=True).close()
    return home.catalog


@pytest.fixture
def lean(crawls, empty_catalog):
    """Copy in an empty catalog, so that the first crawl need not create one."""
    crawls.collection.home.catalog.parent.mkdir(parents=True)
    shutil.copy(empty_catalog, crawls.collection.home.catalog)


@pytest.fixture(scope="module")
def shared(request, tmp_path_factory):
    """A `Crawls` and a site for a whole module."""
    crawls = Crawls(tmp_path_factory.mktemp("shared"), *_urls(request, request.config.option.store))
    with Site() as site:
        yield crawls, site
    crawls.close()
