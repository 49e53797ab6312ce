"""`python -m pigcrawl`."""

import sys

from pigcrawl.cli import main

if __name__ == "__main__":
    sys.exit(main())
