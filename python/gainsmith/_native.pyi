from collections.abc import Callable
from typing import Any

from ._progress import Listener

__version__: str

def call(
    job: str,
    keywords: dict[str, Any],
    listener: Listener,
    live: tuple[list[bytes], bool, Callable[[bytes, int], bytes]] | None,
) -> tuple[str, list[bytes]]: ...
def main(words: list[str]) -> int: ...
def set_lent(name: str, is_lent: bool) -> None: ...
