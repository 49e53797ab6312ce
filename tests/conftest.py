import shutil
from contextlib import suppress

import pytest
from support.crawls import Crawls
from support.media import program
from support.server import Site

from pigcrawl import PigcrawlError
from pigcrawl.store.catalog import Catalog
from pigcrawl.store.home import Home


def pytest_make_parametrize_id(val, argname):
    """Packed bytes hold the time at which they were made, and parallel workers must agree on every test's name."""
    return argname if isinstance(val, bytes) else None


@pytest.fixture
def site():
    with Site() as site:
        yield site


@pytest.fixture
def elsewhere():
    """Another site: its port differs."""
    with Site() as site:
        yield site


@pytest.fixture
def crawls(tmp_path):
    crawls = Crawls(tmp_path)
    yield crawls
    crawls.close()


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
    """Saves a third of a crawl's start: the catalog is there, and the index catches up when a test searches."""
    crawls.collection.home.catalog.parent.mkdir(parents=True)
    shutil.copy(empty_catalog, crawls.collection.home.catalog)
    crawls.settings["PIGCRAWL_INDEX_ENABLED"] = "false"


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """A `Crawls` and a site for a whole module."""
    crawls = Crawls(tmp_path_factory.mktemp("shared"))
    crawls.settings["PIGCRAWL_INDEX_ENABLED"] = "false"
    with Site() as site:
        yield crawls, site
    crawls.close()
