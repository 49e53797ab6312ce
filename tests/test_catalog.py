"""The catalog's schema and its migrations."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import create_engine, select

from pigcrawl import Collection, PigcrawlError
from pigcrawl.store import migrations, models
from pigcrawl.store.catalog import Catalog
from pigcrawl.store.home import Home


def test_the_migrations_build_the_models_schema():
    with create_engine("sqlite://").begin() as connection:
        migrations.upgrade(connection)
        assert compare_metadata(MigrationContext.configure(connection), models.metadata) == []


def test_a_collection_from_a_newer_release_is_refused_untouched(tmp_path):
    home = Home(tmp_path)
    Catalog(home, create=True).close()
    with closing(sqlite3.connect(home.catalog)) as database, database:
        database.execute("UPDATE alembic_version SET version_num = '9999'")
    before = home.catalog.read_bytes()
    with pytest.raises(PigcrawlError, match="from a newer release: upgrade pigcrawl"):
        Collection(tmp_path).jobs()
    assert home.catalog.read_bytes() == before


def test_a_collection_that_many_make_at_once_is_made_once(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        catalogs = list(pool.map(lambda _: Catalog(Home(tmp_path), create=True), range(4)))
    with catalogs[0].reading() as connection:
        assert len(connection.execute(select(models.identity)).all()) == 1


def test_the_default_home(tmp_path, monkeypatch):
    (tmp_path / "below").mkdir()
    monkeypatch.chdir(tmp_path / "below")
    monkeypatch.delenv("PIGCRAWL_HOME", raising=False)
    assert Home.find().root == tmp_path / "below"
    (tmp_path / "scrapy.cfg").touch()
    assert Home.find().root == tmp_path
    monkeypatch.setenv("PIGCRAWL_HOME", "named")
    assert Home.find().root == tmp_path / "below" / "named"
