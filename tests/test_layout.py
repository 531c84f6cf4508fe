"""The rules of the layout that import-linter cannot state."""

import ast
import inspect
import re
from pathlib import Path

import grimp
import pytest

import otjax

SOURCE = Path(otjax.__file__).parent
FILES = {path: ast.parse(path.read_text("utf-8")) for path in SOURCE.rglob("*.py")}


def module_of(path):
    return ".".join(path.relative_to(SOURCE.parent).with_suffix("").parts).removesuffix(".__init__")


def test_nothing_outside_the_grammars_asks_for_a_grammar_s_class():
    names = "|".join(name for name in otjax.grammars.__all__ if name[0].isupper())
    question = re.compile(
        rf"(isinstance|issubclass)\(.*\b({names})\b|type\(.*\) (is|in|==).*\b({names})\b"
    )
    asking = [
        path.name
        for path in FILES
        if "grammars" not in path.parts and question.search(path.read_text("utf-8"))
    ]
    assert asking == [] and question.search("if type(grammar) is not MaxEnt:")


def test_an_import_inside_a_function_keeps_something_heavy_out():
    graph = grimp.build_graph(
        "otjax", include_external_packages=True, exclude_type_checking_imports=True, cache_dir=None
    )
    lazy = [
        (module_of(path), node)
        for path, tree in FILES.items()
        for function in ast.walk(tree)
        if isinstance(function, ast.FunctionDef)
        for node in ast.walk(function)
        if isinstance(node, ast.ImportFrom)
    ]
    for module, node in lazy:
        ours = node.module.startswith("otjax")
        graph.remove_import(
            importer=module, imported=node.module if ours else node.module.split(".")[0]
        )
    for module, node in lazy:
        if node.module.startswith("otjax") and not module.startswith("otjax.cli"):
            saved = [
                heavy
                for heavy in ("jax", "matplotlib")
                if graph.chain_exists(node.module, heavy) > graph.chain_exists(module, heavy)
            ]
            assert saved, f"{module} could import {node.module} at the top"


@pytest.mark.parametrize("module", ["", "learners", "likelihood", "grammars", "random", "checks"])
def test_every_public_function_and_class_documents_its_arguments(module):
    module = getattr(otjax, module) if module else otjax
    for name in module.__all__:
        if inspect.isfunction(item := getattr(module, name)):
            for argument in inspect.signature(item).parameters:
                assert f" {argument}: " in item.__doc__, f"{name}: {argument}"
            assert re.search("Returns:|Raises:", item.__doc__), name
        elif inspect.isclass(item):
            assert vars(item)["__doc__"], name
