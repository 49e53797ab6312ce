"""Measure what a page costs with PostgreSQL and a bucket. Usage: python bench/cluster.py [FOLDER]

FOLDER has the test sets. Each of their pages is from a different site, so it has more new links than most pages.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

from generated import write_real_pages
from measuring import BENCH, MANUAL, SCRAPY
from nginx import serve

sys.path.insert(0, str(BENCH.parent / "tests"))
from support.stores import S3, Postgres, client

from pigcrawl import Collection

SIZES = "SELECT relname, pg_total_relation_size(relid) FROM pg_stat_user_tables"
WRITTEN = "SELECT pg_current_wal_insert_lsn() - '0/0'"


def processor_seconds(pid):
    """The CPU time of a process, including its children that have ended."""
    ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def own_seconds(who):
    return sum(resource.getrusage(who)[:2])


def bucket_bytes(url):
    parts = client().get_paginator("list_objects_v2").paginate(Bucket=url.split("/")[2])
    return sum(each["Size"] for part in parts for each in part["Contents"])


def costs(postgres, s3, log, spider, **arguments):
    """Measure one crawl into a new collection, run as on a scrapyd node, and then the indexing of it."""
    with tempfile.TemporaryDirectory() as folder:
        collection = Collection(folder, database_url=postgres.database(), vault_url=(bucket := s3.bucket()))
        words = (word for name, value in arguments.items() for word in ("-a", f"{name}={value}"))
        command = [SCRAPY, "crawl", spider, *words, "-a", "other_sites=false", "-a", "_job=1", "-L", "WARNING"]
        with collection, postgres.connect(collection.home.database_url) as server:

            def readings():
                time.sleep(1)
                return Counter(
                    node=own_seconds(resource.RUSAGE_CHILDREN),
                    database=processor_seconds(postgres.pid),
                    wal=int(server.execute(WRITTEN).fetchone()[0]),
                    puts=log.read_text().count("PUT /"),
                    other_requests=log.read_text().count("GET /"),
                )

            before = readings()
            subprocess.run(command, cwd=BENCH.parent, env=os.environ | collection.home.settings(), check=True)
            found = readings() - before
            found["pages"] = collection.jobs()[0].counts["page"]
            found["addresses"] = server.execute("SELECT count(*) FROM addresses").fetchone()[0]
            found["bucket"] = bucket_bytes(bucket)
            started = time.perf_counter()
            collection.search("any")
            found["indexing"] = time.perf_counter() - started
            index = [*Path(folder).glob("data/index.db*"), *Path(folder).glob("data/index/**/*")]
            found["index"] = sum(path.stat().st_size for path in index if path.is_file())
            sizes = dict(server.execute(SIZES).fetchall())
            found["catalog"], found["address_table"] = sum(sizes.values()), sizes["addresses"]
        return found


def report(name, whole, fixed):
    """Print the cost of each page, after subtracting the `fixed` cost of a one-page crawl."""
    each = {key: (value - fixed[key]) / (whole["pages"] - fixed["pages"]) for key, value in whole.items()}
    print(f"{name}: {whole['pages']:,} pages. For each:")
    print(*(f"  {key}: {each[key] * 1000:.2f} ms" for key in ("node", "database", "indexing")), sep="\n")
    print(
        *(f"  {key}: {each[key] / 1000:.1f} kB" for key in ("bucket", "catalog", "address_table", "wal", "index")),
        sep="\n",
    )
    print(*(f"  {key}: {each[key]:.2f}" for key in ("addresses", "puts", "other_requests")), sep="\n")


def main():
    with (
        tempfile.TemporaryDirectory() as work,
        (log := Path(work, "s3.log")).open("w") as file,
        closing(Postgres(is_durable=True)) as postgres,
        closing(S3(file)) as s3,
    ):
        os.environ.update(s3.environment)
        with serve(MANUAL) as site:
            start = site.url + "index.html"
            fixed, whole = (
                costs(postgres, s3, log, "site", url=start, screenshots="false", depth=depth) for depth in (0, -1)
            )
            report("The PostgreSQL manual, with site", whole, fixed)
        if sys.argv[1:]:
            write_real_pages(Path(sys.argv[1]), root := Path(work, "pages"))
            Path(work).chmod(0o755)
            with serve(root) as site:
                seeds = [site.url + path.name for path in root.iterdir()]
                fixed, whole = (
                    costs(postgres, s3, log, "sweep", url=" ".join(some), depth=0, render="never")
                    for some in (seeds[:1], seeds)
                )
                report("Pages from the web, with sweep", whole, fixed)


if __name__ == "__main__":
    main()
