"""The fit of tracks whose hits are known."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import NDArray

from ._call import Call
from ._errors import SettingError
from ._events import hits_of, run_on_events
from ._keywords import Data, Events, Fitting, PathLike, Table
from ._predict import records
from ._results import Tracks

if TYPE_CHECKING:
    from typing_extensions import Unpack


def fit(
    data: Data | Events,
    *,
    candidates: Tracks | PathLike | Table | None = None,
    out: PathLike | None = None,
    gain: PathLike = "exact",
    mass: float | None = None,
    outlier_chi2: float | None = None,
    device: str = "cpu",
    kernel: str | None = None,
    batch: int | None = None,
    tuning: PathLike | None = None,
    particle: Literal["pion", "electron"] | None = None,
    states: bool | None = None,
    format: Literal["csv", "parquet"] = "csv",
    **keywords: Unpack[Fitting],
) -> NDArray[np.void] | Tracks:
    """Fits the tracks of a dataset or of a `states` file, and gives a record for each.

    A track whose `status` is not `ok` has NaN for its numbers, and -1 for its counts.

    With `candidates`, which are rows of `event`, `track` and `measurement_id`, `data` are events,
    and the result is `Tracks` as from `reconstruct`.
    """
    call = Call("fit" if candidates is None else "fit_candidates", keywords, Fitting)
    if device == "cpu" and (kernel or batch):
        raise SettingError('`kernel` and `batch` are for a GPU: give `device="cuda"`')
    options = {"gain": gain, "mass": mass, "outlier_chi2": outlier_chi2, "device": device}
    options |= {"kernel": kernel, "batch": batch, "tuning": tuning, "particle": particle}
    with call:
        if candidates is not None:
            file = hits_of(call, candidates)
            return run_on_events(call, data, out, format, candidates=file, states=states, **options)
        files = call.rows(data, for_new_model=False)
        return records(*call.run(None, data=files, out=out, states=states, **options))
