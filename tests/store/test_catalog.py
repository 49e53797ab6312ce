"""The catalog's schema and its migrations."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import create_engine, select
from support.catalogs import as_of_revision

from pigcrawl import PigcrawlError
from pigcrawl.store.catalog import migrations, models
from pigcrawl.store.catalog.catalog import Catalog
from pigcrawl.store.home import Home

CATALOGS = pytest.mark.parametrize("store", ["folder", "postgres"])


def test_the_migrations_build_the_models_schema():
    with create_engine("sqlite://").begin() as connection:
        migrations.upgrade(connection)
        assert compare_metadata(MigrationContext.configure(connection), models.metadata) == []


@CATALOGS
def test_a_collection_from_a_newer_release_is_refused_untouched(crawls):
    with closing(Catalog(crawls.collection.home, create=True)) as catalog:
        with catalog.writing() as connection:
            connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
        with pytest.raises(PigcrawlError, match="from a newer release: upgrade pigcrawl"):
            crawls.collection.jobs()
        with catalog.reading() as connection:
            assert migrations.revision(connection) == "9999"


@CATALOGS
def test_a_collection_that_many_make_at_once_is_made_once(crawls):
    assert not crawls.collection.exists
    with ThreadPoolExecutor(4) as pool:
        catalogs = list(pool.map(lambda _: Catalog(crawls.collection.home, create=True), range(4)))
    with catalogs[0].reading() as connection:
        assert len(connection.execute(select(models.identity)).all()) == 1
    for catalog in catalogs:
        catalog.close()


@pytest.mark.parametrize("store", ["postgres"])
def test_a_catalog_on_postgresql_is_migrated_to_the_schema_of_a_new_one(crawls):
    indexes = "SELECT indexdef FROM pg_indexes WHERE tablename = 'addresses' ORDER BY indexname"
    with closing(Catalog(crawls.collection.home, create=True)) as catalog, catalog.writing() as connection:
        expected = connection.exec_driver_sql(indexes).all()
        connection.exec_driver_sql("DROP INDEX ix_addresses_gone")
        connection.exec_driver_sql("ALTER TABLE addresses RENAME priority TO promise")
        connection.exec_driver_sql("ALTER TABLE addresses RENAME patience TO leeway")
        connection.exec_driver_sql("DROP TABLE patterns, novelty, audits, small_files, tallies, linked_texts")
        connection.exec_driver_sql("ALTER TABLE texts DROP author, DROP text_problem, DROP outline")
        connection.exec_driver_sql("ALTER TABLE captures DROP role, DROP duplicate_of, DROP same_as, DROP request")
        connection.exec_driver_sql("ALTER TABLE captures DROP decoration")
        connection.exec_driver_sql("ALTER TABLE addresses DROP referrer_number")
        connection.exec_driver_sql("ALTER TABLE jobs DROP scope, DROP password_seeds")
        connection.exec_driver_sql("ALTER TABLE list_rows DROP cells")
        connection.exec_driver_sql("ALTER TABLE project_seeds DROP cells")
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '0004'")
    with crawls.collection.catalog.reading() as connection:
        assert connection.exec_driver_sql(indexes).all() == expected


def test_a_migration_finds_the_products_of_an_earlier_schema(site, crawls):
    site["/"] = (
        '<script type="application/ld+json">{"@type": "Product", "name": "Jam", "offers": {"price": 2}}</script>Jam'
    )
    crawls.run("products", site())
    as_of_revision(crawls.collection.home.catalog, "0003")
    assert "Its pages: product 1." in crawls.collection.summary()


def test_commits_are_flushed_from_the_drives_cache_on_macos(crawls):
    with closing(Catalog(Home(crawls.home), create=True)) as catalog, catalog.writing() as connection:
        assert connection.exec_driver_sql("PRAGMA fullfsync").scalar() == 1


def test_an_old_sqlite_is_named_before_anything_is_made(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(PigcrawlError, match=r"SQLite 3\.35 or later is needed"):
        Catalog(Home(tmp_path), create=True)
    assert list(tmp_path.iterdir()) == []


def test_the_default_home(tmp_path, monkeypatch):
    (tmp_path / "below").mkdir()
    monkeypatch.chdir(tmp_path / "below")
    monkeypatch.delenv("PIGCRAWL_HOME", raising=False)
    assert Home.find().root == tmp_path / "below"
    (tmp_path / "scrapy.cfg").touch()
    assert Home.find().root == tmp_path
    monkeypatch.setenv("PIGCRAWL_HOME", "named")
    assert Home.find().root == tmp_path / "below" / "named"
