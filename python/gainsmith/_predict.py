"""What a model's header gives for some rows."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ._call import Call
from ._keywords import Data, PathLike, Rows

if TYPE_CHECKING:
    from typing_extensions import Unpack


def predict(
    model: PathLike,
    data: Data,
    *,
    network: bool = False,
    mixture: bool = False,
    **keywords: Unpack[Rows],
) -> NDArray[np.void]:
    """What a model's header gives for each row, bit for bit, as an array of records.

    A regression has a field for each target, and a classifier `score` and `pass`. Both have
    `status`, which tells of inputs outside the trained range. With `network`, the fields are the
    codes and outputs of the integer network alone. `pandas.DataFrame` takes the array as it is.

    A model with uncertainties has `sigma_y` for each target `y`. With `mixture`, it also has
    `weight0_y`, `mean0_y`, `width0_y` and so on for each Gaussian.
    """
    with Call("predict", keywords, Rows) as call:
        files = call.rows(data, for_new_model=False)
        result, bulk = call.run(model=model, data=files, network=network, mixture=mixture)
    return records(result, bulk)


def records(result: dict[str, Any], bulk: list[bytes]) -> NDArray[np.void]:
    """The columns that a job gives, as an array with the names and the types of its result."""
    words, columns = np.array(result["words"], dtype=str), dict[str, NDArray[Any]]()
    for (name, kind), data in zip(result["columns"], bulk, strict=True):
        column = (
            words[np.frombuffer(data, np.int64)] if kind == "str" else np.frombuffer(data, kind)
        )
        columns[f"{name}_" if name in columns else name] = column
    types = [(name, column.dtype) for name, column in columns.items()]
    return np.asarray(np.rec.fromarrays(list(columns.values()), dtype=types)).view(types)
