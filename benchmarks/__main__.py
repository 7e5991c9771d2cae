"""Run one benchmark, or list them."""

import argparse
import ast
from importlib import import_module
from pathlib import Path

from benchmarks.tools import DATA, environment

FILES = {
    path.stem: path
    for path in sorted(Path(__file__).parent.rglob("[a-z]*.py"))
    if "\ndef run(" in path.read_text(encoding="utf-8")
}


def summary(path):
    return ast.get_docstring(ast.parse(path.read_text(encoding="utf-8"))).splitlines()[0]


def main():
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        epilog="\n".join(f"{name:16}{summary(path)}" for name, path in FILES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("name", nargs="?", choices=FILES, metavar="NAME", help="one of those below")
    parser.add_argument("folders", nargs="*", type=Path, help="folders of images, or single files")
    args = parser.parse_args()
    if args.name is None:
        return parser.print_help()
    path = FILES[args.name].relative_to(Path(__file__).parents[1])
    benchmark = import_module(".".join(path.with_suffix("").parts))
    folders = args.folders or [DATA / name for name in benchmark.FOLDERS]
    if missing := [str(folder) for folder in folders if not folder.exists()]:
        parser.error(f"no {', '.join(missing)}: name a folder of images")
    print(environment(), end="\n\n")
    return benchmark.run(folders)


if __name__ == "__main__":
    main()
