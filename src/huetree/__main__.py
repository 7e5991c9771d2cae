"""`python -m huetree`, the same as the command."""

import sys

from huetree.cli import main

if __name__ == "__main__":
    sys.exit(main())
