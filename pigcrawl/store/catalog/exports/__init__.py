"""The catalog queries of `pigcrawl.export`, and the names that it needs in order to pass their results around."""

from typing import Any

import sqlalchemy
from sqlalchemy import Connection

from pigcrawl.store.catalog.models import chunks

__all__ = ["Connection", "Row", "chunks"]

Row = sqlalchemy.Row[Any]
