"""One call of a native job: its keywords, the tables that it borrows, and its progress."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any

import numpy as np

from . import _lending, _native, _progress
from ._errors import Error, SettingError
from ._keywords import CONFIG_KEYS, Data, Events, PathLike, Selector, Thresholds
from ._tables import Columns, is_names
from ._torch import Live

_NAMING = ("inputs", "targets", "label", "weight")


class Call(ExitStack):
    """A context that holds the tables which a job borrows, until it is left."""

    def __init__(self, job: str, keywords: Mapping[str, Any], known: Any) -> None:
        super().__init__()
        for unknown in keywords.keys() - known.__annotations__.keys():
            raise TypeError(f"{job}() got an unexpected keyword argument '{unknown}'")
        self.job = job
        self.keywords = {key: value for key, value in keywords.items() if value is not None}
        self.config_keys = dict(CONFIG_KEYS)
        self._aliases: dict[str, str] = {}
        if not isinstance(self.keywords.get("config", ""), str | os.PathLike | Mapping):
            raise SettingError("`config` must be a path or a dictionary")
        if isinstance(self.keywords.get("signal"), bool | np.bool_):
            self.keywords["signal"] = int(self.keywords["signal"])
        if isinstance(bins := self.keywords.get("bins"), str | list | tuple):
            self.keywords["bins"] = {
                name: [] for name in ([bins] if isinstance(bins, str) else bins)
            }
        if isinstance(self.keywords.get("pitch"), Mapping):
            self.keywords["pitches"] = list(self.keywords.pop("pitch").items())

    def rows(self, data: Data, *, for_new_model: bool) -> list[str]:
        """The names of these files and tables. Columns that were given as values join the table."""
        is_list = isinstance(data, list | tuple) and not (data and is_row(data[0]))
        sources = [] if data is None else list(data) if is_list else [data]
        if not sources and self.job not in ("run", "sweep", "inspect", "bench"):
            raise SettingError("`data` must be given")
        tables = [source if is_path(source) else Columns.of(source) for source in sources]
        apart = [key for key in _NAMING[1:] if not is_names(self.keywords.get(key, ""))]
        is_bare = bool(tables) and getattr(tables[0], "is_bare", False)
        if is_bare and (apart or self.job in ("predict", "verify")):
            self.keywords.setdefault("inputs", list(getattr(tables[0], "names", [])))
        if apart:
            table = tables[0] if len(tables) == 1 else None
            if not isinstance(table, Columns):
                raise SettingError(f"`{apart[0]}` holds values, so the data must be one table")
            if for_new_model:
                self.keywords.setdefault("inputs", list(table.names))
            for key in apart:
                self.keywords[key] = table.join(key, self.keywords[key])
        for key in self.keywords.keys() & {*_NAMING, "log"}:
            if not is_names(self.keywords[key]):
                raise SettingError(f"`{key}` must name columns")
            names = [str(name) for name in np.atleast_1d(np.array(self.keywords[key], object))]
            if tables and isinstance(tables[0], Columns):
                names = tables[0].expand(names)
            is_single = key in ("label", "weight") and len(names) == 1
            self.keywords[key] = names[0] if is_single else names
        for key in _NAMING if not for_new_model else ():
            del self.config_keys[key]
        return [self._name(table) for table in tables]

    def table(self, table: Data) -> str:
        """The name of one file or table, whose columns need no keyword."""
        return self._name(table if is_path(table) else Columns.of(table))

    def _name(self, table: Columns | PathLike) -> str:
        if isinstance(table, Columns):
            return self.enter_context(_lending.lend(table))
        return os.fspath(table)

    def events(self, events: Events) -> str:
        """The folder of these events."""
        if is_path(events):
            return os.fspath(events)
        folder = self.enter_context(_lending.lend_events(events))
        self._aliases[folder] = "<events>"
        return folder

    def folders(self, events: Events) -> list[str]:
        """The folders of these events, which may also be a list of folders."""
        is_list = isinstance(events, list | tuple) and all(map(is_path, events))
        return [self.events(source) for source in (events if is_list else [events])]

    def demand_setup(self) -> None:
        """Demands the detector and the field, since a wrong default would give wrong tracks."""
        self.keywords["demands_setup"] = True

    def run(self, live: Live | None = None, **options: Any) -> tuple[Any, list[bytes]]:
        """The job's result, and the bytes of each column of any rows."""
        keywords = plain(self.keywords)
        listener = _progress.listener(keywords.pop("quiet", False), self._reword)
        config = keywords.pop("config", {})
        if isinstance(config, str):
            keywords["config_file"], config = config, {}
        demanded = []
        for keyword in keywords.keys() & self.config_keys.keys():
            keys = self.config_keys[keyword]
            if keyword in Thresholds.__annotations__:
                demanded.append(keys[0] if len(keys) == 1 else keyword)
            for key in keys:
                *tables, last = key.split(".")
                table = config
                for name in tables:
                    table = table.setdefault(name, {})
                table[last] = keywords[keyword]
            del keywords[keyword]
        keywords |= plain(options) | {"config": config or None, "demanded": demanded or None}
        try:
            result, bulk = _native.call(self.job, keywords, listener, live)
        except Error as error:
            raise type(error)(self._reword(str(error))) from None
        finally:
            listener.close()
        return json.loads(result), bulk

    def _reword(self, text: str) -> str:
        for folder, alias in self._aliases.items():
            text = text.replace(folder, alias)
        return text


def selection(selector: Selector | None) -> list[PathLike] | None:
    """The words that `--selector` takes."""
    if isinstance(selector, Mapping):
        return [f"{place}={os.fspath(model)}" for place, model in selector.items()]
    if isinstance(selector, str | os.PathLike):
        return [selector]
    return None if selector is None else list(selector)


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def is_row(value: object) -> bool:
    """Whether a list that begins with this value is a table, and no list of tables."""
    if isinstance(value, list | tuple):
        return all(isinstance(number, int | float | np.number) for number in value)
    is_vector = isinstance(value, np.ndarray) and value.ndim == 1 and not value.dtype.names
    return is_vector or isinstance(value, int | float | np.number)


def plain(value: Any) -> Any:
    """A copy made of dictionaries, lists, text and numbers."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [plain(item) for item in value]
    if value is None or isinstance(value, str | int | float):
        return value
    raise SettingError(f"a {type(value).__name__} is no number, text, path, list or dictionary")
