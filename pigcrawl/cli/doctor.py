"""`pigcrawl doctor`."""

from argparse import Namespace

from pigcrawl.cli.output import json_lines, say


def doctor(options: Namespace) -> None:
    """List the browsers and the version-control tools, and how to get those that are missing."""
    from pigcrawl.browser import launching
    from pigcrawl.repos.cloning import TOOLS

    browsers = {kind: launching.installed(kind) for kind in launching.KINDS}
    if isinstance(chosen := launching.choose(None), launching.Browser):
        browsers[chosen.kind] = chosen
    found = [
        (kind, "browser", each and str(each.place), launching.installation(kind)) for kind, each in browsers.items()
    ]
    found += [(kind, "version control", tool.program(), tool.installation()) for kind, tool in TOOLS.items()]
    if options.json:
        json_lines(dict(zip(("name", "kind", "path", "install"), row, strict=True)) for row in found)
    else:
        say(*(f"{name:<9} {kind:<16} {path or f'missing: {install}'}" for name, kind, path, install in found))
