"""Shows what a job is doing: as a bar that updates in a notebook, and on stderr elsewhere."""

from __future__ import annotations

import html
import os
import sys
import time
import warnings
from collections.abc import Callable
from typing import Any

from ._errors import GainsmithWarning

_REDRAW_SECONDS = 0.2


class Listener:
    """A listener that passes on warnings, and shows nothing else."""

    def __init__(self, reword: Callable[[str], str]) -> None:
        self._reword, self._steps, self._drawn = reword, 1, 0.0

    def note(self, text: str) -> None:
        pass

    def warn(self, text: str) -> None:
        level, frame = 1, sys._getframe()
        while frame.f_back and frame.f_code.co_filename.startswith(os.path.dirname(__file__)):
            level, frame = level + 1, frame.f_back
        warnings.warn(self._reword(text), GainsmithWarning, stacklevel=level)

    def begin(self, steps: int) -> None:
        self._steps = max(steps, 1)

    def reach(self, steps: int, status: str) -> None:
        if time.monotonic() - self._drawn > _REDRAW_SECONDS:
            self._drawn = time.monotonic()
            self._draw(steps / self._steps, status)

    def end(self) -> None:
        self._draw(None, "")

    def close(self) -> None:
        self.end()

    def _draw(self, share: float | None, status: str) -> None:
        pass


class _Stream(Listener):
    def note(self, text: str) -> None:
        self.end()
        print(self._reword(text), file=sys.stderr)

    def _draw(self, share: float | None, status: str) -> None:
        if sys.stderr.isatty():
            bar = "" if share is None else f"{'█' * round(32 * share):░<32} {share:4.0%}  {status}"
            print(f"\r\x1b[K{bar}", end="", file=sys.stderr, flush=True)


class _Notebook(Listener):
    """A listener with one output, which holds the notes so far and the bar."""

    _notes = ""
    _output: Any = None

    def note(self, text: str) -> None:
        self._notes += f"<div>{html.escape(self._reword(text))}</div>"
        self._draw(None, "")

    def _draw(self, share: float | None, status: str) -> None:
        bar = (
            "" if share is None else f'<progress value="{share}"></progress> {html.escape(status)}'
        )
        page = {"text/html": f"<small>{self._notes}{bar}</small>", "text/plain": ""}
        if self._output is not None:
            self._output.update(page, raw=True)
        elif self._notes or bar:
            self._output = sys.modules["IPython.display"].display(page, raw=True, display_id=True)


def listener(is_quiet: bool, reword: Callable[[str], str]) -> Listener:
    """The listener for this session. `reword` corrects a message's names for tables in memory."""
    shell = sys.modules["IPython"].get_ipython() if "IPython.display" in sys.modules else None
    return (Listener if is_quiet else _Notebook if hasattr(shell, "kernel") else _Stream)(reword)
