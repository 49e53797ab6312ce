"""Print each address that is found in the text of the test sets' pages. Usage: python bench/addresses.py DATA_FOLDER

The sets have no labels for addresses, so each is printed with the text around it, for a reader to judge.
"""

import gzip
import sys
from pathlib import Path

from pigcrawl.extract.html.page import read_page
from pigcrawl.extract.records.postal import read_addresses

URL = "http://fakehost/"

seen = set()
for path in sorted(Path(sys.argv[1]).glob("*/html/*.html.gz")):
    html = gzip.decompress(path.read_bytes())
    text = read_page(html, URL, "text/html; charset=utf-8").text
    # Without the markup, so that only what is read from the text is judged.
    for address in read_addresses(text, "", URL):
        if address not in seen:
            seen.add(address)
            at = text.find(address.street.partition(" ")[0], max(0, text.find(address.postcode[-5:]) - 120))
            print(f"{len(seen)}. {address}\t{text[max(0, at - 25) : at + 100]!r}")
