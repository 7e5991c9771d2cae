import re
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[1] / "src/huetree"
# As in docs/architecture.md. A part may import itself and the layers after its own.
LAYERS = [
    ["__main__"],
    ["cli"],
    ["jobs"],
    ["reports"],
    ["posters"],
    ["palettes", "regions"],
    ["metrics", "likeness"],
    ["ward", "figures"],
    ["trees"],
    ["formats"],
    ["color", "arrays"],
    ["threads", "checks"],
    ["kernels"],
]


@pytest.mark.parametrize("part", [part for layer in LAYERS for part in layer])
def test_imports_point_down(part):
    depth = next(number for number, layer in enumerate(LAYERS) if part in layer)
    allowed = {part, *(lower for layer in LAYERS[depth + 1 :] for lower in layer)}
    files = [*SOURCE.glob(f"{part}.py"), *SOURCE.glob(f"{part}/**/*.py")]
    text = "".join(path.read_text(encoding="utf-8") for path in files)
    assert files
    assert set(re.findall(r"from huetree(?:\.| import )(\w+)", text)) <= allowed
