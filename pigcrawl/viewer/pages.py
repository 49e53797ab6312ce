"""The viewer's own markup. It has no scripts."""

from collections.abc import Mapping
from html import escape
from typing import Any
from urllib.parse import quote, urlencode

#: The placeholder in a site map that the server replaces with the search form.
SEARCH_BOX = "<!--search-->"

_TABS = {"": "All", "page": "Pages", "image": "Pictures", "video": "Video", "audio": "Audio", "file": "Files"}
_STYLE = """
:root { color-scheme: light dark; --quiet: #6b5f63; --accent: #b4255a; --wash: #f1ebea; }
@media (prefers-color-scheme: dark) { :root { --quiet: #b0a3a8; --accent: #ff9bbe; --wash: #3a3235; } }
body { max-width: 60rem; margin: 1.5rem auto; padding: 0 1rem; font: 1rem/1.5 system-ui, sans-serif;
  overflow-wrap: anywhere; }
h1 { line-height: 1.2; margin-bottom: .25rem; }
h2 { font-size: 1.05rem; margin: 1.5rem 0 .25rem; }
ul, p { margin: .25rem 0; }
a { color: var(--accent); }
mark { background: var(--wash); color: inherit; font-weight: 600; }
.quiet, .quiet a { color: var(--quiet); font-size: .85rem; }
form, nav { display: flex; flex-wrap: wrap; gap: .5rem 1rem; margin: .75rem 0; }
input { flex: 1; min-width: 8rem; }
input, button, .button { display: inline-block; padding: .45rem .9rem; font: inherit; }
.button { margin: .5rem 0; border: 1px solid; border-radius: 6px; text-decoration: none; }
.grid { display: grid; grid-template-columns: repeat(auto-fill, minmax(10rem, 1fr)); gap: 1rem; margin-top: 1rem; }
figure { margin: 0; font-size: .9rem; }
figure img { width: 100%; height: 9rem; object-fit: scale-down; background: #f1ebea; }
article img { float: right; max-width: 8rem; max-height: 6rem; margin-left: 1rem; background: #f1ebea; }
article { display: flow-root; }
"""


def document(title: str, body: str) -> bytes:
    head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
    head += f'<title>{escape(title)}</title><link rel="icon" href="data:,"><style>{_STYLE}</style>'
    html = f'<!DOCTYPE html>\n<html lang="en"><head>{head}</head>\n<body><main>{body}</main></body></html>\n'
    return html.encode(errors="replace")


def search_box(query: str = "", type: str | None = None) -> str:
    """The search form and its tabs. Without a `type`, the site map's tab is the current one."""
    tabs = {"Site map": "/"} | {label: _link(q=query, type=name) for name, label in _TABS.items() if name or query}
    links = (
        f"<b>{label}</b>" if label == _TABS.get(type, "Site map") else f'<a href="{link}">{label}</a>'  # type: ignore[arg-type]
        for label, link in tabs.items()
    )
    kept = f'<input type="hidden" name="type" value="{escape(type)}">' if type else ""
    box = f'<input type="search" name="q" value="{escape(query)}" aria-label="Words to search for">'
    return f'<form action="/" role="search">{box}{kept}<button>Search</button></form><nav>{"".join(links)}</nav>'


def results(title: str, parameters: Mapping[str, str], rows: list[dict[str, Any]], has_more: bool) -> bytes:
    query, type = parameters.get("q", ""), parameters.get("type", "")
    body = f'<div class="grid">{"".join(map(_tile, rows))}</div>' if type == "image" else "".join(map(_result, rows))
    more = _link(**{**parameters, "offset": str(int(parameters.get("offset") or 0) + len(rows))})
    body += f'<p><a class="button" rel="next" href="{more}">More</a></p>' if has_more else ""
    title = f"{query or _TABS.get(type, type)} · {title}"
    return document(
        title, f"{search_box(query, type)}<h1 class=quiet>Results</h1>" + (body if rows else "Nothing found.")
    )


def problem(message: str) -> bytes:
    return document("Not shown", f"{search_box('', '')}<p>{escape(message[:1].upper() + message[1:])}.</p>")


def away(url: str) -> bytes:
    """What a link to the live web leads to."""
    link = f'<a class="button" href="{escape(url)}" target="_top" rel="noreferrer">Open it on the live web ↗</a>'
    body = f'<h1>This is not in the archive</h1><p class="quiet">{escape(url)}</p><p>{link}</p>'
    return document("Not in the archive", search_box("", "") + body)


def _result(row: dict[str, Any]) -> str:
    image = f'<img src="{_file(row["thumbnail"])}" alt="" loading="lazy">' if row["type"] == "image" else ""
    page = f"#page={row['page']}" if row["page"] else ""
    title = f'<h2><a href="{_file(row["file"])}{page}">{_marked(row, "title")}</a></h2>'
    facts = f'<p class="quiet">{escape(str(row["url"]))} {page[1:].replace("=", " ")} {_page(row)}</p>'
    facts += f'<p class="quiet">Gone since {escape(str(row["gone"])[:10])}</p>' if row["gone"] else ""
    return f"<article>{image}{title}{facts}<p>{_marked(row, 'snippet')}</p></article>\n"


def _tile(row: dict[str, Any]) -> str:
    file, title = _file(row["file"]), escape(str(row["title"]))
    image = f'<a href="{file}"><img src="{_file(row["thumbnail"])}" alt="{title}" loading="lazy"></a>'
    caption = f'{_marked(row, "title")} <span class="quiet">{_page(row)}</span>'
    return f"<figure>{image}<figcaption>{caption}</figcaption></figure>\n"


def _page(row: dict[str, Any]) -> str:
    return f'<a href="{_file(row["page_file"])}">on this page</a>' if row["page_file"] else ""


def _marked(row: dict[str, Any], field: str) -> str:
    text, parts, done = str(row[field]), [], 0
    for start, end in row["highlights"][field]:
        parts.append(f"{escape(text[done:start])}<mark>{escape(text[start:end])}</mark>")
        done = end
    return "".join(parts) + escape(text[done:])


def _file(name: str | None) -> str:
    return f"/{quote((name or '').lstrip('/'), errors='replace')}"


def _link(**query: str) -> str:
    return escape(f"/?{urlencode({name: value for name, value in query.items() if value})}")
