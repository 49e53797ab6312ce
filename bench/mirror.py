"""Open every page of a manual's mirror in Chromium, and count the requests that fail or leave the folder."""

import json
import shutil
import sys
import tempfile
from pathlib import Path

from nginx import serve
from playwright.sync_api import sync_playwright

from pigcrawl import Collection

MANUAL = "/usr/share/doc/python3.11/html"


def main(manual=MANUAL):
    with tempfile.TemporaryDirectory() as work, Collection(work) as collection:
        with serve(manual) as site:
            collection.crawl(site.url, screenshots=False, other_sites=False)
        mirror = collection.export("mirror", Path(work, "mirror")).path
        pages = json.loads((mirror / "mirror-manifest.json").read_text())["pages"]
        requests, faults = [], []
        with sync_playwright() as playwright:
            no_network = "--host-resolver-rules=MAP * ~NOTFOUND"
            tab = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=[no_network]).new_page()
            tab.on("request", lambda request: requests.append(request.url))
            tab.on("requestfailed", lambda request: faults.append(request.url))
            tab.on("console", lambda message: message.type == "error" and faults.append(message.text))
            for page in pages:
                tab.goto((mirror / page["localHtmlPath"]).as_uri())
    outside = [url for url in requests if not url.startswith((mirror.as_uri(), "data:"))]
    print(f"{len(pages)} pages, {len(requests)} requests: {len(faults)} failed, {len(outside)} outside")
    sys.exit("\n".join([*faults, *outside][:10]) or None)


if __name__ == "__main__":
    main(*sys.argv[1:])
