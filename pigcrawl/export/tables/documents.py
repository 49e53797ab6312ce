"""The table with a row for each document or text file."""

from collections.abc import Iterator

from pigcrawl.export.tables.choosing import TableScope
from pigcrawl.export.tables.formats import Record, TableLayout
from pigcrawl.items import Type
from pigcrawl.store.catalog.exports import table_queries

_OF_THE_FILE = ("url", "title", "author", "mime", "size", "sha256", "path")
DOCUMENTS = TableLayout(
    "documents", (*_OF_THE_FILE, "domain", "date", "job", "referrer", "gone", "text_problem"), ("text",)
)


def rows(choice: TableScope) -> Iterator[Record]:
    connection = choice.connection
    for copy in choice.copies([Type.FILE]):
        if not (found := table_queries.document(connection, copy.capture_id)):
            continue
        row = choice.basics(copy) | found._asdict() | {"path": choice.source.name_of(found.sha256)}
        row["referrer"] = copy.referrer if choice.may_name(copy.referrer) else None
        for each in table_queries.findings_of(connection, copy.part, [copy.number]) if copy.job else ():
            row |= {"query": copy.job and copy.job.arguments.get("query"), **each.found}
        yield row
