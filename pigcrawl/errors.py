"""The errors that pigcrawl reports to its user. Each message is one line."""


class PigcrawlError(Exception):
    """Something that the user can put right."""


class ArgumentError(PigcrawlError):
    """An argument is wrong or unknown."""


class StorageError(PigcrawlError):
    """The collection cannot be read or written."""


class NotFoundError(PigcrawlError):
    """The collection has no such job, address or file."""


class BusyError(PigcrawlError):
    """As many crawls are running as may."""


def missing_extra(what: str, extra: str) -> PigcrawlError:
    return PigcrawlError(f'{what} needs an extra: in pigcrawl\'s folder, run `pip install ".[{extra}]"`')
