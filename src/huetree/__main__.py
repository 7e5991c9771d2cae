"""`python -m huetree`, the same as the command."""

from huetree.cli import program

if __name__ == "__main__":
    program()
