import pytest
from support.crawls import Crawls
from support.media import program
from support.server import Site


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
def chromium():
    program("chromium")
