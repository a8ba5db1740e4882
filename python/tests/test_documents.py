"""The examples in the docstrings and in the manual run."""

import doctest
import re
from pathlib import Path

import numpy as np
import pytest

import kronwave as kw

ROOT = Path(__file__).parents[2]
PUBLIC = {name: own for module in (kw, kw.linalg) for name, own in vars(module).items() if callable(own)}
DOCUMENTED = {
    name: own
    for name, own in (PUBLIC | {"kw": kw, "explain": kw.Function.explain}).items()
    if ">>>" in (own.__doc__ or "")
}


@pytest.mark.parametrize("name", DOCUMENTED)
def test_docstrings(name):
    test = doctest.DocTestParser().get_doctest(DOCUMENTED[name].__doc__, {"np": np, "kw": kw}, name, None, None)
    assert doctest.DocTestRunner().run(test).failed == 0


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_pages(page):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)
    assert "import kronwave" in blocks[0] or "kronwave as kw" in blocks[0]
    exec("\n".join(blocks), {})


def test_the_manual_lists_every_function():
    page = (ROOT / "docs/python.md").read_text(encoding="utf-8")
    names = [name for name in dir(kw) if not name.startswith("_")] + kw.linalg.__all__
    assert [name for name in names if not re.search(rf"\b{name}\b", page)] == []
