"""Check that `site` keeps every file that `wget -r -p` gets from three of Debian's manuals."""

import subprocess
import sys
import tempfile

from nginx import serve

from pigcrawl import Collection
from pigcrawl.extract.urls import spelling_key

MANUALS = ("/usr/share/doc/postgresql-doc-15/html", "/usr/share/doc/python3.11/html", "/usr/share/doc/sqlite3")


def missing_from(manual):
    with serve(manual) as site, tempfile.TemporaryDirectory() as folder, Collection(folder) as collection:
        subprocess.run(["wget", "-q", "-r", "-p", "-l", "inf", "-P", folder, site.url], check=False)
        theirs = {spelling_key(site.url + path[1:]) for path in site.take_paths() - {"/robots.txt"}}
        collection.crawl(site.url, other_sites=False, screenshots=False)
        ours = {spelling_key(row["url"]) for row in collection.report() if row["outcome"] == "stored"}
    print(f"{manual}: wget {len(theirs)}, pigcrawl {len(ours)}, missing {len(theirs - ours)}", *sorted(theirs - ours))
    return len(theirs - ours) if theirs else 1


if __name__ == "__main__":
    sys.exit(sum(map(missing_from, MANUALS)) > 0)
