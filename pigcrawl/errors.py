"""The errors that pigcrawl reports to its user. Each message is one line."""


class PigcrawlError(Exception):
    """A problem that the user can put right."""


class ArgumentError(PigcrawlError):
    """An argument is wrong or unknown."""


class StorageError(PigcrawlError):
    """The collection cannot be read or written."""


class NotFoundError(PigcrawlError):
    """The collection has no such job, URL or file."""


class BusyError(PigcrawlError):
    """The maximum number of crawls is already running."""


def missing_extra(what: str, extra: str) -> PigcrawlError:
    return PigcrawlError(f'{what} needs an extra: in pigcrawl\'s folder, run `pip install ".[{extra}]"`')
