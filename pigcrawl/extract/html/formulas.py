"""Writing a page's formulas as text: their TeX source, or else MathML as one line."""

from selectolax.lexbor import LexborHTMLParser, LexborNode

from pigcrawl.extract.html.elements import Elements

_FORMS = {
    "mfrac": "{}/{}",
    "mroot": "{}^(1/{})",
    **dict.fromkeys(("msup", "mover"), "{}^{}"),
    **dict.fromkeys(("msub", "munder"), "{}_{}"),
    **dict.fromkeys(("msubsup", "munderover"), "{}_{}^{}"),
}
_SEPARATORS = {"mtable": "; ", "mtr": ", ", "mlabeledtr": ", ", "mfenced": ", "}
_SPACED = frozenset("+−-=<>≤≥≠≈±×⋅→")
# MathML writes a product and a function's application as characters that are never seen.
_INVISIBLE = str.maketrans("\u2061\u2062\u2063\u2064", "    ")
_DEEPEST = 100
_TEX = "script[type^='math/tex' i]"
# What MathJax 2 draws before a formula's script, and what KaTeX and MathJax 3 draw beside its MathML.
_DRAWN_FROM_TEX = frozenset(
    {
        "MathJax",
        "MathJax_Preview",
        "MathJax_Display",
        "MathJax_SVG",
        "MathJax_SVG_Display",
        "MathJax_CHTML",
        "MJXc-display",
    }
)
_DRAWN_FROM_MATHML = ".katex-mathml + .katex-html, mjx-math:has(+ mjx-assistive-mml)"


def spell_out(elements: Elements) -> None:
    """Replace each formula with a `code` element, and remove any copy of it that a script has drawn."""
    _show_tex(elements.css(_TEX))
    if not (formulas := elements.css("math:not(math *)")):
        return
    for node in elements.css(_DRAWN_FROM_MATHML):
        node.decompose(recursive=False)
    for node in formulas:
        source = node.css_first("annotation[encoding*=tex i]")
        written = node.attrs.sget("alttext") or (source.text() if source else _line(node, _DEEPEST))
        _replace(node, written, node.attrs.get("display") == "block")


def show_undrawn(tree: LexborHTMLParser) -> None:
    """For a page that will run no script: show the source of each TeX formula that no script has drawn."""
    _show_tex(tree.css(f"{_TEX}:not([class*=Jax]:not(.MathJax_Preview) + *, .MJXc-display + *)"))


def _show_tex(scripts: list[LexborNode]) -> None:
    """Replace each `math/tex` script with its source, in the place of what MathJax has drawn for it."""
    for script in scripts:
        while (
            (drawn := script.prev)
            and drawn.is_element_node
            and not _DRAWN_FROM_TEX.isdisjoint(drawn.attrs.sget("class").split())
        ):
            drawn.decompose(recursive=False)
        # Jekyll wraps a formula that has a `<` in a CDATA section.
        written = script.text().strip().removeprefix("% <![CDATA[").removesuffix("%]]>")
        _replace(script, written, "display" in script.attrs.sget("type"))


def _replace(node: LexborNode, written: str, is_apart: bool) -> None:
    code = node.parser.create_node("code")
    code.insert_child(" ".join(written.translate(_INVISIBLE).split()))
    for each in (" " * is_apart, code, " " * is_apart):
        node.insert_before(each)
    node.decompose(recursive=False)


def _line(node: LexborNode, depth: int) -> str:
    tag = node.tag or ""
    children = [each for each in node.iter() if each.is_element_node and not (each.tag or "").startswith("annot")]
    if not (children and depth):
        said = node.text().strip()
        return f" {said} " if tag in ("mtext", "mspace") or (tag == "mo" and said in _SPACED) else said
    parts = [_line(each, depth - 1) for each in children]
    if tag in _FORMS and len(parts) == _FORMS[tag].count("{}"):
        pairs = zip(map(str.strip, parts), children, strict=True)
        return _FORMS[tag].format(
            *(part if len(part) == 1 or part.isdigit() or each.tag == "mi" else f"({part})" for part, each in pairs)
        ) + " " * (tag != "mroot")
    # Neighbouring numbers, as in a mixed fraction, would read as another number.
    line = "".join(
        _SEPARATORS.get(tag, " " * (before[-1:] + part[:1]).isdigit()) * bool(before) + part
        for before, part in zip(["", *parts], parts, strict=False)
    )
    return f"√({line.strip()})" if tag == "msqrt" else f"({line.strip()})" if tag in ("mtable", "mfenced") else line
