"""What the code outside a spider needs to know about a job's mode. It asks here, and compares no names.

How a mode crawls is in its policy, beside its spider.
"""

from dataclasses import dataclass

#: The mode of a job that read WARC or WACZ files. Its seeds are their names.
IMPORT = "import"
#: The mode of a job that kept the items of another project's own spider.
ITEMS = "items"
#: The deepest level of a sweep. Beyond level 1 it takes only keyword pages. Its tables follow the same rule.
SWEEP_LEVELS = 2


@dataclass(frozen=True)
class Traits:
    """The facts about one mode. The defaults describe a crawl of one site."""

    #: One of our spiders runs it, so it can be resumed and retried.
    is_crawl: bool = True
    #: Its seeds are repositories, and its files are not web pages.
    has_repositories: bool = False
    #: It visits many sites, and some of them are always dead.
    has_many_sites: bool = False
    #: It keeps the rows of the user's list, and each page belongs to a row.
    has_list: bool = False
    #: It keeps only the pages that match a query.
    has_query: bool = False
    #: It reads a product record from each product page.
    has_products: bool = False
    #: The table that the summary suggests exporting.
    table: str | None = None


_TRAITS = {
    "repo": Traits(has_repositories=True),
    "topic": Traits(has_many_sites=True, has_query=True, table="pages"),
    "sweep": Traits(has_many_sites=True, has_list=True, table="domains"),
    "products": Traits(has_products=True, table="products"),
    IMPORT: Traits(is_crawl=False),
    ITEMS: Traits(is_crawl=False),
}


def traits(mode: str) -> Traits:
    return _TRAITS.get(mode, Traits())
