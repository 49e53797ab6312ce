"""The form for a crawl or a project: its inputs, its values, and which field an error is about."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any, Literal, NamedTuple, get_args, get_origin

from pigcrawl.jobs.uploads import safe_name
from pigcrawl.params import MODES
from pigcrawl.web.crawls.starting import ARGUMENTS
from pigcrawl.web.posting import PostedForm


class FormInput(NamedTuple):
    """A spider argument, as the form shows it."""

    name: str
    help: str
    choices: tuple[str, ...]
    #: Empty if the spiders differ in it, or it has none.
    default: str
    modes: list[str]
    is_required: bool


class Mistake(NamedTuple):
    """An error in a form."""

    #: None if it is about no one field.
    field: str | None
    message: str


def values(given: Mapping[str, str], mistake: Mistake | None) -> dict[str, Any]:
    """What the form's template needs."""
    modes = {name: model.__doc__ for name, model in MODES.items()}
    given = {name: value for name, value in given.items() if value}
    return {"given": given, "modes": modes, "inputs": _inputs(), "mistake": mistake}


def mistake_in(form: PostedForm, message: str) -> Mistake:
    """A message names the argument that is wrong, or the file."""
    named = re.match(r"(?:wrong|give) (\w+)", message)
    if named and named[1] in {*ARGUMENTS, *form.fields, *form.files, "urls_file", "cookies", "warc"}:
        # The field stands beside it.
        return Mistake(named[1], re.sub(r"^wrong \w+(?:: | (?=['\"]))", "", message))
    files = (name for name, file in form.files.items() if safe_name(file.filename or "") in message)
    return Mistake(next(files, None), message)


def filled_in(arguments: Mapping[str, object]) -> dict[str, str]:
    """The form's values for these arguments."""
    return {name: _written(name, value) for name, value in arguments.items() if name == "mode" or name in ARGUMENTS}


@cache
def _inputs() -> list[FormInput]:
    found = []
    for name, field in ARGUMENTS.items():
        own = {mode: model.model_fields[name] for mode, model in MODES.items() if name in model.model_fields}
        defaults = {_written(name, None if each.is_required() else each.default) for each in own.values()}
        choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
        choices = ("true", "false") if field.annotation is bool else choices
        default = "" if len(defaults) > 1 else defaults.pop()
        found.append(FormInput(name, field.description or "", choices, default, list(own), field.is_required()))
    # `url` has its own field.
    return [each for each in found if each.name != "url"]


def _written(name: str, value: object) -> str:
    if isinstance(value, list):
        return (" " if name in ("url", "allow_traps") else ",").join(value)
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
