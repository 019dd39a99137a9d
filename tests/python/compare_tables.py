"""Usage: compare_tables.py (PARQUET CSV)... Fails unless pandas finds each pair alike."""

import sys

import pandas as pd

for parquet, csv in zip(sys.argv[1::2], sys.argv[2::2], strict=True):
    written = pd.read_parquet(parquet)
    assert len(written) > 0, parquet
    text = pd.read_csv(csv, dtype=written.dtypes.to_dict())
    pd.testing.assert_frame_equal(written, text, check_exact=True, obj=parquet)
