"""The list of pages that a mirror or an archive opens with."""

import math
from collections.abc import Iterator
from html import escape
from itertools import groupby, islice
from urllib.parse import unquote

from pigcrawl.export.planning import names
from pigcrawl.export.planning.plan import IS_OWN_PAGE, IS_PAGE, IS_WHOLE, PlanRow
from pigcrawl.export.work import ExportRun
from pigcrawl.extract import urls
from pigcrawl.items import Type
from pigcrawl.store.wording import counted
from pigcrawl.viewer.pages import SEARCH_BOX, document

_ON_ONE = 3000


def index_pages(work: ExportRun, *, has_markdown: bool = False) -> Iterator[tuple[str, bytes]]:
    """Yield `index.html`, and more such files for a large site."""
    plan, title, front = work.plan, work.title(), work.front_page()
    # A query may have found nothing but images.
    is_listed = f"{IS_OWN_PAGE} OR ({IS_WHOLE} AND type = '{Type.FILE}')" if front else IS_WHOLE
    listed, count = plan.each(is_listed, by="alias"), math.ceil(plan.count(is_listed) / _ON_ONE) or 1
    files = ["index.html", *(f"index-{number}.html" for number in range(2, count + 1))]
    facts = [counted(plan.count(IS_OWN_PAGE), "page"), counted(plan.count(IS_WHOLE, f"NOT {IS_PAGE}"), "other file")]
    facts.append("captured " + " to ".join(dict.fromkeys(f"{day:%Y-%m-%d}" for day in plan.period())))
    head = f"{SEARCH_BOX}<h1>{escape(title)}</h1><p class=quiet>{' · '.join(facts)}</p>"
    head += f"<p><a class=button href={_href(front.name)}>Open the front page</a></p>" if front else ""
    for file in files:
        numbers = (f"<b>{n}</b>" if f == file else f"<a href={f}>{n}</a>" for n, f in enumerate(files, 1))
        parts = [head, f"<p>{' '.join(numbers)}</p>" * (count > 1)]
        distinct = {item.name: item for item in islice(listed, _ON_ONE)}.values()
        for folder, some in groupby(sorted(distinct, key=_folder), _folder):
            rows = (_row(item, has_markdown) for item in some)
            parts.append(f"<h2>{escape(folder)}</h2><ul>\n{''.join(rows)}</ul>")
        yield file, document(title, "\n".join(parts))


def _folder(item: PlanRow) -> str:
    return urls.site(item.url) + unquote(urls.path(item.url).rpartition("/")[0]) + "/"


def _row(item: PlanRow, has_markdown: bool) -> str:
    own = unquote(item.url.removeprefix(urls.origin(item.url) + urls.path(item.url).rpartition("/")[0] + "/"))
    notes = [escape(own)] if item.title and own else []
    if has_markdown and item.type == Type.PAGE:
        notes.append(f"<a href={_href(names.beside(item, 'markdown', '.md'))}>Markdown</a>")
    if item.screenshot:
        notes.append(f"<a href={_href(names.beside(item, 'screenshots', item.screenshot))}>screenshot</a>")
    label = escape(item.title or own or item.url)
    return f"<li><a href={_href(item.name)}>{label}</a> <span class=quiet>{' · '.join(notes)}</span></li>\n"


def _href(name: str) -> str:
    return f'"{names.reference("index.html", name)}"'
