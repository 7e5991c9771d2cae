import ast
from collections import Counter
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[1] / "src/huetree"
# As in docs/architecture.md. A part may import itself and the layers after its own.
LAYERS = [
    ["__main__"],
    ["cli", "napari"],
    ["jobs"],
    ["reports"],
    ["shrinking"],
    ["animation", "posters"],
    ["palettes", "regions"],
    ["vector"],
    ["metrics", "resizing"],
    ["formats"],
    ["core"],
    ["kernels"],
]
FILES = {
    ".".join(path.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__"): path
    for path in SOURCE.rglob("*.py")
    if path != SOURCE / "__init__.py"
}


def imports_of(name):
    """The modules of huetree that a module imports, at its top or inside a function."""
    found = set()
    for node in ast.walk(ast.parse(FILES[name].read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "huetree":
            for alias in node.names:
                whole = f"{node.module}.{alias.name}".removeprefix("huetree.")
                found.add(whole if whole in FILES else whole.rpartition(".")[0])
    return found


@pytest.mark.parametrize("part", [part for layer in LAYERS for part in layer])
def test_imports_point_down(part):
    depth = next(number for number, layer in enumerate(LAYERS) if part in layer)
    allowed = {part, *(lower for layer in LAYERS[depth + 1 :] for lower in layer)}
    members = [name for name in FILES if name.split(".")[0] == part]
    assert members
    assert {each.split(".")[0] for name in members for each in imports_of(name)} <= allowed


def test_every_part_has_a_layer():
    assert {name.split(".")[0] for name in FILES} == {part for layer in LAYERS for part in layer}


def test_no_two_files_import_each_other():
    imports = {name: imports_of(name) - {name} for name in FILES}
    assert not [(a, b) for a in imports for b in imports[a] if a in imports.get(b, ())]


def test_no_folder_has_over_fifteen_files():
    counts = Counter(path.parent for path in FILES.values())
    assert [folder for folder, count in counts.items() if count > 15] == []
