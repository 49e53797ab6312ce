"""The models that tests run."""

import sys

import huggingface_hub

from pigcrawl import PigcrawlError
from support.crawls import PROJECT
from support.media import missing

#: Models with random weights, from `scripts/tiny_models.py`.
TINY = PROJECT / "tests" / "fixtures" / "models"


def downloaded(encoder, name):
    """A real model's folder, got by the module `encoder`. The processes that tests start cannot download it."""
    try:
        encoder.find(name, may_download=True)
    except PigcrawlError as error:
        missing(str(error))
    return huggingface_hub.snapshot_download(name, allow_patterns="tokenizer.json", local_files_only=True)


def without(crawls, module, *words):
    """The one line with which a command fails where `module` is not installed."""
    code = f"import sys, pigcrawl.cli; sys.modules[{module!r}] = None; sys.exit(pigcrawl.cli.main(sys.argv[1:]))"
    [line] = crawls.finish(crawls.spawn([sys.executable, "-c", code, *words]), 1).splitlines()
    return line
