"""What Snakemake does not see: the files within a folder, and those that a TOML file names."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

import tomllib

# Snakemake takes the time of this file for that of a folder which one of its jobs has written.
TIMESTAMP = ".snakemake_timestamp"
MANIFEST = ".gainsmith.json"


def strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)


def named_by(path: Path) -> list[Path]:
    """The files in a folder, or the paths that the strings of a TOML file would stand for."""
    if path.is_dir():
        return [file for file in path.glob("[!.]*") if file.is_file()]
    if path.suffix != ".toml":
        return []
    try:
        settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError):
        return []  # The job that reads it reports the fault.
    return [path.parent / text for text in strings(settings) if os.path.isfile(path.parent / text)]


def fingerprint(paths: Iterable[str]) -> str:
    """A hash of the name, the size and the time of each file that these paths lead to."""
    waiting = [Path(path) for path in paths]
    stamps: dict[str, tuple[int, int] | None] = {}
    while waiting:
        path = waiting.pop()
        name = os.path.normpath(path)
        if name not in stamps:
            status = path.stat()
            stamps[name] = None if path.is_dir() else (status.st_size, status.st_mtime_ns)
            waiting += named_by(path)
    return hashlib.sha256(json.dumps(stamps, sort_keys=True).encode()).hexdigest()


def date_by_contents(folder: Path) -> None:
    """Makes a folder that a job has written as new as the latest change within it."""
    timestamp = folder / TIMESTAMP
    if timestamp.exists():
        latest = max(path.stat().st_mtime_ns for path in [folder, *named_by(folder)])
        if latest > timestamp.stat().st_mtime_ns:
            timestamp.touch()


def foreign_files(folder: Path) -> list[Path]:
    """The files that gainsmith did not write, in a folder that Snakemake would empty."""
    # The second is there if a merge was killed while it put its files in place.
    places = (folder / MANIFEST, folder / ".gainsmith.new" / MANIFEST)
    manifests = [json.loads(path.read_text()) for path in places if path.exists()]
    outputs = (files for manifest in manifests for files in manifest["outputs"].values())
    known = {name for files in outputs for name in files}
    names = (path.relative_to(folder) for path in folder.rglob("*") if not path.is_dir())
    visible = (name for name in names if not name.parts[0].startswith((".gainsmith", TIMESTAMP)))
    unknown = sorted(folder / name for name in visible if name.as_posix() not in known)
    if manifests or not (folder / TIMESTAMP).exists():
        return unknown
    # A release that wrote no manifest has filled the folder, and only later files are the user's.
    filled = (folder / TIMESTAMP).stat().st_mtime_ns
    return [path for path in unknown if path.lstat().st_mtime_ns > filled]
