"""The pages that a drop-down menu leads to: by URLs as its values, or as the only choice of a GET form."""

import re
from collections.abc import Iterator
from urllib.parse import urlencode

from selectolax.lexbor import LexborNode

from pigcrawl.extract import acting
from pigcrawl.extract.html import text
from pigcrawl.extract.javascript import navigation

# Such a menu gives another view of the same content, so it would multiply the site's URLs.
_VIEW = re.compile(
    r"filt(?:er|r)|facet|refine|(?<!re)sort|(?<!b)order|search|such|currenc|währung|devise|moneda|qty|quantity|variant|price"
    r"|per[\W_]?page|page[\W_]?size|limit|colou?r|theme|skin|time[\W_]?zone|shipping|(?<![a-z])(?:size|style|tri)\b",
    re.I,
)
# In a form, these add a parameter to every page. As URLs, they are the site's translations.
_SETTING = re.compile(r"lang|locale|country|layout|(?<![a-z])(?:view|display|units?|rows|count|show|q|hl)\b", re.I)
_STATE = re.compile(r"token|csrf|nonce|redirect|return", re.I)
_GOES = re.compile(r"location|open\s*\(|jump|goto|navigate", re.I)
_GOES_TO_VALUE = re.compile(r"(?:location(?:\.href)?\s*=|(?:open|assign|replace)\s*\()\s*this\.[\w.\[\]]*value\b")
_BUTTONS = ("submit", "image")
_NO_CHOICE = ("", "-1", "0", "#", "none")
_MOST_OPTIONS = 1000


def targets(select: LexborNode, encoding: str, with_forms: bool) -> Iterator[str]:
    """Yield the URLs that a `<select>` leads to, as written."""
    form = select.parent
    while form and form.tag != "form":
        form = form.parent
    options = select.css("option:not([disabled])")[:_MOST_OPTIONS]
    handler, names = select.attrs.sget("onchange"), _names(select)
    if "multiple" in select.attrs or "disabled" in select.attrs or "confirm" in handler.lower():
        return
    if _VIEW.search(names) or acting.names_action(f"{names} {handler}"):
        return
    values = [_value(option) for option in options if not acting.is_command(option.text())]
    is_posted = bool(form and form.attrs.sget("method").strip().lower() not in ("", "get"))
    if "+" in handler or "`" in handler:
        # The script builds the URL, and the values are only pieces of it.
        return
    if _GOES_TO_VALUE.search(handler):
        yield from (value for value in values if re.search(r"[/?]|\w\.\w", value) and navigation.is_finished(value))
    elif found := list(filter(navigation.is_plainly_a_url, values)):
        # Some frameworks wrap the whole page in a POST form.
        yield from found if not is_posted or _GOES.search(handler) else ()
    elif with_forms and form and not (is_posted or _SETTING.search(names)) and (fixed := _other_fields(form, select)):
        action = re.split("[?#]", form.attrs.sget("action"))[0]
        for value in values:
            if value.lower() not in _NO_CHOICE:
                fields = [*fixed[0], (select.attrs.sget("name"), value), *fixed[1]]
                yield f"{action}?{urlencode(fields, encoding=encoding, errors='xmlcharrefreplace')}"


def _other_fields(form: LexborNode, select: LexborNode) -> tuple[list[tuple[str, str]], ...] | None:
    """What the form sends before and after the menu's choice. None unless it only goes to the page that is chosen."""
    handler, action = select.attrs.sget("onchange"), form.attrs.sget("action")
    names = f"{_names(form)} {action}"
    if not select.attrs.sget("name") or "onsubmit" in form.attrs or _VIEW.search(names) or acting.names_action(names):
        return None
    # A form that names no action, or has some other handler, is there for a script.
    if "submit" not in handler and (handler or "action" not in form.attrs or action.startswith("#")):
        return None
    sides: list[list[tuple[str, str]]] = [[]]
    is_pressed = not handler
    for control in form.css("input, select, textarea, button"):
        type = control.attrs.sget("type").lower() or ("submit" if control.tag == "button" else "")
        name, value = control.attrs.sget("name"), control.attrs.sget("value")
        if control.mem_id == select.mem_id:
            sides.append([])
        elif type in _BUTTONS:
            label = f"{text.words(control)} {value} {control.attrs.sget('alt')}"
            is_other = any(each in control.attrs for each in ("formmethod", "formaction", "onclick"))
            if is_other or _VIEW.search(label) or (acting.is_command(label) and label.strip().lower() != "submit"):
                return None
            sides[-1] += [(name, value)] if is_pressed and name and type == "submit" else []
            is_pressed = False
        elif type != "hidden" or _STATE.search(name) or _VIEW.search(name):
            return None
        elif name:
            sides[-1].append((name, value))
    return tuple(sides)


def _names(node: LexborNode) -> str:
    return " ".join(node.attrs.sget(name) for name in ("name", "id", "class", "role", "aria-label", "title"))


def _value(option: LexborNode) -> str:
    return option.attrs.sget("value").strip() if "value" in option.attrs else text.words(option)
