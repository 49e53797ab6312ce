"""Writing a MathML formula as one line of text."""

from selectolax.lexbor import LexborNode

from pigcrawl.extract.html import text

_FORMS = {
    "mfrac": "{}/{}",
    "mroot": "{}^(1/{})",
    **dict.fromkeys(("msup", "mover"), "{}^{}"),
    **dict.fromkeys(("msub", "munder"), "{}_{}"),
    **dict.fromkeys(("msubsup", "munderover"), "{}_{}^{}"),
}
_SEPARATORS = {"mtable": "; ", "mtr": ", ", "mfenced": ", "}


def written(math: LexborNode) -> str:
    """The formula's TeX source if it has any, and otherwise a plain rendering."""
    source = math.css_first("annotation[encoding*=tex i]")
    return math.attrs.sget("alttext") or (source.text() if source else _line(math))


def _line(node: LexborNode) -> str:
    tag = node.tag or ""
    parts = [_line(each) for each in node.iter() if each.is_element_node and not (each.tag or "").startswith("annot")]
    if not parts:
        return f" {text.words(node)} " if tag == "mo" and text.words(node) in "+−-=<>" else text.words(node)
    if tag in _FORMS and len(parts) == _FORMS[tag].count("{}"):
        operands = (part if part.isalnum() or len(part) == 1 else f"({part.strip()})" for part in parts)
        return _FORMS[tag].format(*operands)
    line = _SEPARATORS.get(tag, "").join(parts)
    return f"√({line})" if tag == "msqrt" else f"({line})" if tag in ("mtable", "mfenced") else line
