"""A study's trials as a table of pandas."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas

    from kriger._trial import Trial


def to_dataframe(trials: Sequence[Trial]) -> pandas.DataFrame:
    try:
        import pandas
    except ImportError:
        raise ImportError("to_dataframe needs pandas: pip install pandas") from None

    def times(field: str) -> Any:
        stamps = [
            getattr(m, field).ToNanoseconds() if m.HasField(field) else None
            for m in (trial._message for trial in trials)
        ]
        return pandas.to_datetime(pandas.array(stamps, dtype="Int64"), utc=True)

    def spread(prefix: str, rows: list[dict[str, Any]]) -> dict[str, list[Any]]:
        names = sorted({name for row in rows for name in row})
        return {f"{prefix}.{name}": [row.get(name) for row in rows] for name in names}

    columns = {
        "state": [str(trial.state) for trial in trials],
        "objective": pandas.array(
            [trial.objective for trial in trials], dtype="float64"
        ),
        "step": pandas.array([trial.step for trial in trials], dtype="Int64"),
        **spread("params", [trial.params for trial in trials]),
        **spread("metrics", [trial.metrics for trial in trials]),
        "reason": [trial.reason for trial in trials],
        "discarded": [trial.discarded for trial in trials],
        "confirms": pandas.array([trial.confirms for trial in trials], dtype="Int64"),
        "start_time": times("start_time"),
        "end_time": times("end_time"),
    }
    return pandas.DataFrame(
        columns, index=pandas.Index([trial.id for trial in trials], name="id")
    )
