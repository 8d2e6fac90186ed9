"""Imports go one way. Those inside a function, or only for types, count too."""

import ast
from graphlib import TopologicalSorter

from tests.support.runs import CHECKOUT

LAYERS = ["models", "pipelines", "crawler"]


def read_imports():
    """Each of our modules, with those of ours that it imports."""
    paths = [path.relative_to(CHECKOUT) for layer in LAYERS for path in (CHECKOUT / layer).rglob("*.py")]
    sources = {".".join(path.with_suffix("").parts).removesuffix(".__init__"): CHECKOUT / path for path in paths}
    imports = {module: set() for module in sources}
    for module, path in sources.items():
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                imports[module] |= {alias.name.removeprefix("mainblock.") for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                assert not node.level, f"{module} has a relative import"
                home = node.module.removeprefix("mainblock.")
                imports[module] |= {f"{home}.{a.name}" if f"{home}.{a.name}" in sources else home for a in node.names}
    return {module: imported & sources.keys() for module, imported in imports.items()}


def layer_of(module):
    return LAYERS.index(module.partition(".")[0])


def test_no_import_goes_up_a_layer_or_round_in_a_circle():
    imports = read_imports()
    assert "pipelines.items" in imports["crawler.passes.delivery"]
    upward = [(module, each) for module in imports for each in imports[module] if layer_of(each) > layer_of(module)]
    assert not upward
    assert len(list(TopologicalSorter(imports).static_order())) == len(imports)  # a circle raises, and is named
