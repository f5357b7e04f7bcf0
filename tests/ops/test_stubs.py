import inspect
import pathlib
import runpy

from jmx import nd
from jmx.ops import OPERATORS

GENERATOR = pathlib.Path(__file__).parents[2] / "tools" / "stubs.py"


def test_the_stubs_are_current():
    stubs = runpy.run_path(str(GENERATOR))["stubs"]()
    stale = [str(path) for path, text in stubs.items() if not path.exists() or path.read_text() != text]
    assert not stale, "run `python tools/stubs.py`"


def test_help_shows_a_real_signature_and_a_docstring():
    assert list(inspect.signature(nd.take).parameters)[:4] == ["a", "indices", "axis", "mode"]
    assert "clipped" in nd.take.__doc__


def test_every_operator_has_a_docstring():
    assert [op.name for op in OPERATORS.values() if not op.body.__doc__] == []
