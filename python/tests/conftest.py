import subprocess
import sys

import numpy as np
import pandas as pd
import pytest


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def no_compiler(monkeypatch):
    """Verifying a header takes longer than these tests' trainings."""
    monkeypatch.setenv("CXX", "/nonexistent")


@pytest.fixture
def frame():
    a, b = np.random.default_rng(0).uniform([1, -1], [3, 1], (3000, 2)).T
    return pd.DataFrame({"a": a, "b": b, "y": a * b + np.sqrt(a), "real": a + b > 2})


@pytest.fixture
def command():
    def run(line, status=0):
        words = [sys.executable, "-m", "gainsmith", *line.split()]
        done = subprocess.run(words, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done.stdout + done.stderr

    return run
