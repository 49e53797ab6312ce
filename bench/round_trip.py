"""Render the Markdown of four manuals back to HTML, and count the words, cells, links and pictures that it keeps.

With `--losses`, it also prints the pages that lose most.
"""

import sys

from measuring import BENCH

sys.path.insert(0, str(BENCH.parent / "tests"))
from support.round_trip import MANUALS, compared, share_kept

for name, manual in MANUALS.items():
    totals, lost = compared(manual)
    added = sum(each.total() for (kind, _), each in lost.items() if kind == "added words")
    kept = (f"{share_kept(totals, lost, kind):.3%} of {total:,} {kind}" for kind, total in totals.items())
    print(f"{name}, {len(manual.pages()):,} pages: {', '.join(kept)}; {added:,} words added")
    for kind in (*totals, "added words") if "--losses" in sys.argv else ():
        worst = sorted((key for key in lost if key[0] == kind and lost[key]), key=lambda key: -lost[key].total())
        for key in worst[:5]:
            print("   ", *key, lost[key].total(), str(list(lost[key])[:8])[:150])
