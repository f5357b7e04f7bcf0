import json
import pathlib

import pytest


@pytest.fixture(scope="session")
def recorded_folder():
    return pathlib.Path(__file__).parent / "recorded"


@pytest.fixture(scope="session")
def recorded(recorded_folder):
    """What MXNet gave for `programs.py`; see `record.py`."""
    return json.loads((recorded_folder / "results.json").read_text())
