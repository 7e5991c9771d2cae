import ast
from importlib import import_module
from pathlib import Path

import huetree as ht


def test_type_checkers_see_the_names_that_a_program_gets():
    tree = ast.parse(Path(ht.__file__).read_text(encoding="utf-8"))
    declared = {
        alias.name: node.module
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
        if alias.asname
    }
    assert set(declared) == set(ht.__all__)
    for name, module in declared.items():
        assert getattr(ht, name) is getattr(import_module(module), name)
