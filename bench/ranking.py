"""Score each ranker by nDCG@10. Usage: python bench/ranking.py [CRANFIELD_FOLDER]

With no folder, the queries are the headings of the PostgreSQL manual's own index. Tune the rankers on that set, and use
Cranfield only for reporting. Cranfield's folder holds `docs.jsonl`, `queries.jsonl` and `qrels.tsv`. The script exits
with 1 if a score on Cranfield is below `LEAST_NDCG`.
"""

import csv
import html
import json
import math
import statistics
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from measuring import MANUAL
from nginx import serve
from selectolax.lexbor import LexborHTMLParser

from pigcrawl import Collection

RANKERS = ("bm25", "tfidf", "binary", "cosine", "hybrid")
LEAST_NDCG = {"bm25": 0.365, "hybrid": 0.405}


def rows(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def cranfield(folder, site):
    """Write a page for each document. Returns each query with its gains by file name."""
    documents = rows(folder / "docs.jsonl")
    for document in documents:
        title, text = html.escape(document["title"]), html.escape(document["text"])
        (site / f"{document['id']}.html").write_text(f"<!doctype html><title>{title}</title><p>{text}</p>")
    (site / "index.html").write_text("".join(f'<a href="{document["id"]}.html">•</a>' for document in documents))
    gains = defaultdict(dict)
    with (folder / "qrels.tsv").open() as file:
        for row in csv.DictReader(file, delimiter="\t"):
            gains[row["query_id"]][f"{row['doc_id']}.html"] = int(row["gain"])
    return [(query["text"], gains[query["id"]]) for query in rows(folder / "queries.jsonl")]


def manual_index():
    """Each heading of the index is a query, and the pages that it names are the relevant results."""
    queries = []
    for entry in LexborHTMLParser((MANUAL / "bookindex.html").read_text()).css(".indexdiv > dl > dt"):
        if pages := {link.attrs["href"].partition("#")[0]: 1 for link in entry.css("a.indexterm")}:
            queries.append((entry.text(deep=False).strip(", \n").lower(), pages))
    return queries


def dcg(gains):
    return sum(gain / math.log2(rank + 1) for rank, gain in enumerate(gains[:10], 1))


def ndcg(collection, queries, ranker):
    scores = []
    for text, gains in queries:
        found = [result.url.rpartition("/")[2] for result in collection.search(text, ranker=ranker, limit=10)]
        scores.append(dcg([gains.get(name, 0) for name in found]) / dcg(sorted(gains.values(), reverse=True)))
    return statistics.mean(scores)


def main(folder=None):
    with tempfile.TemporaryDirectory() as site, tempfile.TemporaryDirectory() as home, Collection(home) as collection:
        queries = cranfield(Path(folder), Path(site)) if folder else manual_index()
        with serve(site if folder else MANUAL) as served:
            job = collection.crawl(served.url + "index.html", mode="images", other_sites=False, exclude="bookindex")
        print(f"{job.counts['page']:,} pages, {len(queries):,} queries")
        collection.embed()
        scores = {ranker: ndcg(collection, queries, ranker) for ranker in RANKERS}
    for ranker, score in scores.items():
        print(f"{ranker:<7} {score:.3f}")
    return bool(folder) and any(scores[ranker] < least for ranker, least in LEAST_NDCG.items())


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:2]))
