"""For `scrapyd-deploy`, which builds its egg with this file. The package is described in pyproject.toml."""

from setuptools import setup

setup()
