"""Imports run one way, and the slow ones wait until they are needed."""

import ast
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

import winnowkit
from tests.support import run_python


def imported_names(node, package):
    """Everything that can be imported at run time, inside functions too."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        base = package[: len(package) - node.level + 1] if node.level else ()
        yield from (".".join(filter(None, [*base, node.module, a.name])) for a in node.names)
    for_types = isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"
    for child in node.orelse if for_types else ast.iter_child_nodes(node):
        yield from imported_names(child, package)


def import_graph(folder):
    """Each module of a package, and the others in it that it imports."""
    imports = {}
    for path in folder.rglob("*.py"):
        parts = path.relative_to(folder.parent).with_suffix("").parts
        module = ".".join(parts).removesuffix(".__init__")
        imports[module] = set(imported_names(ast.parse(path.read_bytes()), parts[:-1]))
    return {
        module: {name if name in imports else name.rpartition(".")[0] for name in names}
        & imports.keys()
        for module, names in imports.items()
    }


def test_there_is_no_cycle():
    graph = import_graph(Path(winnowkit.__file__).parent)
    order = list(TopologicalSorter(graph).static_order())
    assert order.index("winnowkit.io.model_file") < order.index("winnowkit._learner")


def test_a_cycle_through_a_function_would_be_found(tmp_path):
    (tmp_path / "first.py").write_text("from .second import later")
    (tmp_path / "second.py").write_text(f"def later(): from {tmp_path.name} import first")
    with pytest.raises(CycleError):
        TopologicalSorter(import_graph(tmp_path)).prepare()


def test_importing_the_package_leaves_the_slow_modules_for_later():
    script = (
        "import sys, numpy; before = set(sys.modules); import winnowkit; "
        "print(*sys.modules.keys() - before)"
    )
    added = set(run_python("-c", script).stdout.split())
    assert "winnowkit._learner" in added
    assert not added & {"json", "zipfile", "winnowkit.cli", "winnowkit.io", "winnowkit.kernel"}
