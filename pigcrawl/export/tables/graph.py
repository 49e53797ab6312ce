"""The network of sites, as a table of edges or as GEXF 1.2, which every release of Gephi reads."""

from collections import Counter, defaultdict
from pathlib import Path

from lxml import etree

from pigcrawl import __version__
from pigcrawl.export.tables import formats
from pigcrawl.export.tables.choosing import TableScope
from pigcrawl.extract import urls
from pigcrawl.extract.html.text import NOT_XML

_NAMESPACE = "http://www.gexf.net/1.2draft"
_EDGES = formats.TableLayout("edges", ("source", "target", "weight", "source_identifier", "target_identifier"))


def write(choice: TableScope, path: Path, ending: str, separator: str | None) -> tuple[int, int]:
    """Write the graph, and return how many nodes and edges it has. An edge's weight is the number of linking pages."""
    links, copies = choice.links, {copy.url: copy for copy in choice.copies()}
    linking = {url: (copy.part, copy.number) for url, copy in copies.items() if copy.job and copy.number is not None}
    for job in (job for job in reversed(choice.jobs.values()) if job.traits.has_query):
        for number, url in links(job.id).crossed.items():
            if choice.covers(urls.site(url), url) and choice.may_name(url):
                linking.setdefault(url, (job.id, number))
    pages, edges = Counter(map(urls.site, copies)), Counter[tuple[str, str]]()
    for url, (job_id, number) in linking.items():
        others = set(map(urls.site, links(job_id).from_page(number))) - {urls.site(url)}
        edges.update((urls.site(url), other) for other in sorted(others))
    seeds = {site for job_id in {job_id for job_id, _ in linking.values()} for site in links(job_id).seed_sites}
    sites = list(dict.fromkeys([*pages, *(site for edge in edges for site in edge)]))
    names = _identifiers(choice)
    if ending != ".gexf":
        rows = (
            dict(zip(_EDGES.first, (*edge, weight, *map(names.get, edge)), strict=True))
            for edge, weight in edges.items()
        )
        return len(sites), formats.write(_EDGES, rows, path, ending, separator)

    root = etree.Element(f"{{{_NAMESPACE}}}gexf", nsmap={None: _NAMESPACE}, version="1.2")
    _add(_add(root, "meta"), "creator").text = f"pigcrawl {__version__}"
    graph = _add(root, "graph", mode="static", defaultedgetype="directed")
    attributes = _add(graph, "attributes", **{"class": "node"})
    for name, type in (("pages", "integer"), ("seed", "boolean"), ("identifier", "string")):
        _add(attributes, "attribute", id=name, title=name, type=type)
    nodes = _add(graph, "nodes")
    for site in sites:
        values = _add(_add(nodes, "node", id=site, label=site), "attvalues")
        for name, value in (("pages", pages[site]), ("seed", site in seeds)):
            _add(values, "attvalue", **{"for": name, "value": str(value).lower()})
        if site in names:
            _add(values, "attvalue", **{"for": "identifier", "value": NOT_XML.sub("", names[site])})
    lines = _add(graph, "edges")
    for number, ((source, target), weight) in enumerate(edges.items()):
        _add(lines, "edge", id=str(number), source=source, target=target, weight=str(weight))
    path.write_bytes(etree.tostring(root, encoding="UTF-8", xml_declaration=True, pretty_print=True))
    return len(sites), len(edges)


def _identifiers(choice: TableScope) -> dict[str, str]:
    """The identifiers of the rows that name each site or have moved to it, with a semicolon between several."""
    found: dict[str, dict[str, None]] = defaultdict(dict)
    for _, (row, landing, _) in choice.latest_walks():
        for site in (
            {row.domain, urls.site(landing.url) if landing else row.domain} if row.url and row.identifier else ()
        ):
            found[site][row.name] = None
    return {site: "; ".join(names) for site, names in found.items()}


def _add(parent: etree._Element, tag: str, **attributes: str) -> etree._Element:
    return etree.SubElement(parent, f"{{{_NAMESPACE}}}{tag}", attributes)
