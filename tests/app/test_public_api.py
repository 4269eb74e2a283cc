"""`import shaftwright as sw`, and the names that the code uses."""

import ast
import doctest
import inspect
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import shaftwright as sw

MODELS = ("LoadModel", "ForecastModel", "DiagnosisModel")
NAMES = [
    *sw.__all__,
    *(f"{model}.{step}" for model in MODELS for step in ("train", "save", "load")),
]


def public(name):
    owner, _, member = name.partition(".")
    return getattr(getattr(sw, owner), member) if member else getattr(sw, owner)


def test_importing_it_loads_no_library():
    code = "import sys, shaftwright; print(*{'numpy', 'pandas', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


@pytest.mark.parametrize("name", NAMES)
def test_each_name_has_an_example_that_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"sw": sw, "np": np}
    test = doctest.DocTestParser().get_doctest(inspect.getdoc(public(name)), names, name, name, 0)
    failed, tried = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test)
    assert tried and not failed


@pytest.mark.parametrize("name", NAMES)
def test_each_parameter_is_documented(name):
    text = inspect.getdoc(public(name))
    getattr(public(name), "model_rebuild", bool)()  # a pydantic model has no signature until then
    parameters = set(inspect.signature(public(name)).parameters) - {"self"}
    assert parameters - set(re.findall(r"\w+", text)) == set()


def test_no_two_classes_share_a_name():
    root = Path(__file__).parents[2]
    classes = Counter(
        node.name
        for path in [*(root / "core").rglob("*.py"), *(root / "pages").rglob("*.py")]
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.ClassDef)
    )
    assert [name for name, count in classes.items() if count > 1] == []
