"""Print docs/reference.md, which is made from the spiders, their arguments and the commands."""

import argparse
import inspect
import os

from pydantic_core import PydanticUndefined
from scrapy.settings import Settings
from scrapy.spiderloader import SpiderLoader

from pigcrawl.cli import build_parser
from pigcrawl.params import FIELDS, MODES
from pigcrawl.reasons import REASONS

USAGES = {
    "crawl": "crawl URL… [--mode SPIDER] [OPTIONS]",
    "retry": "retry JOB [URL…] [OPTIONS]",
    "archive": "archive URL… [-o FILE] [--force] [--with-signed-in] [--title TEXT] [--no-markdown] [OPTIONS]",
}


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)


def spiders():
    loader = SpiderLoader(Settings({"SPIDER_MODULES": ["pigcrawl.spiders"]}))
    return table(["Spider", "What it does"], ([f"`{mode}`", inspect.getdoc(loader.load(mode))] for mode in MODES))


def shown(default):
    if default in (None, [], PydanticUndefined):
        return ""
    return f"`{','.join(default) if isinstance(default, list) else str(default).lower()}`"


def arguments():
    rows = []
    for name, field in FIELDS.items():
        defaults = {mode: shown(m.model_fields[name].default) for mode, m in MODES.items() if name in m.model_fields}
        usual = next(iter(defaults.values()))
        default = "; ".join([usual, *(f"`{mode}`: {value}" for mode, value in defaults.items() if value != usual)])
        only = "" if len(defaults) == len(MODES) else f" For `{'`, `'.join(defaults)}` only."
        rows.append([f"`{name}`", default, field.description + only])
    return table(["Argument", "Default", "Meaning"], rows)


def reasons():
    return "\n\n".join(
        table([f"Reasons for `{outcome}`", "Meaning"], ([f"`{name}`", words] for name, words in meanings.items()))
        for outcome, meanings in REASONS.items()
    )


def command_rows(parser, prefix=""):
    for subparsers in (action for action in parser._actions if isinstance(action, argparse._SubParsersAction)):
        for name, command in subparsers.choices.items():
            usage = command.format_usage().removeprefix("usage: pigcrawl ").replace(" [-h] [--home FOLDER]", "").strip()
            usage += " [OPTIONS]" * (prefix + name in ("project create", "project set"))
            inner = list(command_rows(command, f"{name} "))
            yield from inner or [[f"`{USAGES.get(prefix + name, usage)}`", command.description]]


def commands():
    return table(["`pigcrawl …`", "What it does"], command_rows(build_parser(with_spider_options=False)))


if __name__ == "__main__":
    os.environ.update(COLUMNS="1000", NO_COLOR="1")
    print(f"""# Reference

`make docs` writes this page from the code.

## Spiders

{spiders()}

## Arguments

An argument is `-a max_pages=50` to `scrapy crawl`, `--max-pages 50` to `pigcrawl crawl`, and `max_pages=50` in Python.
As an option, a true or false argument may also be written `--fresh` or `--no-download`.

{arguments()}

## Commands

Every command takes `--home FOLDER` and `--help`. `--json` prints JSON Lines. The exit code is 0 for success, 130 for a
crawl that was stopped, and otherwise 1 or 2 with one line on standard error.

{commands()}

## Reasons

A URL whose [outcome](crawling.md#outcomes) is `skipped` or `failed` has a reason. `http_404` and the like give the
status that the server responded with.

{reasons()}""")
