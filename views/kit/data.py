"""The numbers behind a figure, as a tidy table. The figure is drawn from it, and its CSV holds it."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Columns = Mapping[str, ArrayLike]


class Data:
    """One row per observation and one column per variable.

    A column has the name of a scientific quantity, with its unit in brackets, and holds numbers or text. It never
    holds a position in the drawing. The columns broadcast against each other as in NumPy, so a single value fills its
    column, and a row and a column of values make a grid. NaN stands for a missing value, also in a column of text.

    Examples
    --------
    >>> data = Data.by("method", {"exact": {"v": [0, 1], "P": [1, 0.37]}, "approximate": {"v": 1, "P": 0.35}})
    >>> list(data.rows())
    [('exact', 0, 1.0), ('exact', 1, 0.37), ('approximate', 1, 0.35)]
    >>> data.where("method", "exact")["P"]
    array([1.  , 0.37])
    """

    def __init__(self, columns: Columns) -> None:
        self.columns = flattened({name: _array(values) for name, values in columns.items()})

    @classmethod
    def join(cls, parts: Iterable["Data | Columns"]) -> "Data":
        """The rows of all the parts. Where a part lacks a column, its values are missing."""
        tables = list(map(_table, parts))
        names = dict.fromkeys(name for table in tables for name in table.columns)
        return cls({name: np.concatenate([table._column_or_blank(name) for table in tables]) for name in names})

    @classmethod
    def by(cls, name: str, parts: Mapping[Any, "Data | Columns"]) -> "Data":
        """Like `join`, with a first column that says which part each row came from."""
        return cls.join({name: key, **_table(part).columns} for key, part in parts.items())

    def where(self, name: str, value: object) -> "Data":
        """The rows that have this value in that column."""
        chosen = self[name] == value
        return Data({key: column[chosen] for key, column in self.columns.items()})

    def rows(self) -> Iterator[tuple[Any, ...]]:
        """Each row as Python's own numbers and strings."""
        return zip(*(column.tolist() for column in self.columns.values()), strict=True)

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self.columns[name]

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def __repr__(self) -> str:
        return f"<Data with {len(self):,} rows of {list(self.columns)}>"

    def _column_or_blank(self, name: str) -> NDArray[Any]:
        return self[name] if name in self.columns else np.full(len(self), np.nan)


def flattened(arrays: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    """Flat copies of the arrays, broadcast against each other. On short ones `np.broadcast_arrays` is much slower."""
    shapes = {array.shape for array in arrays.values() if array.ndim}
    shape = shapes.pop() if len(shapes) == 1 else np.broadcast_shapes(*shapes)
    return {
        name: array.flatten() if array.shape == shape else np.full(shape, array, array.dtype).ravel()
        for name, array in arrays.items()
    }


def _table(part: "Data | Columns") -> Data:
    return part if isinstance(part, Data) else Data(part)


def _array(values: ArrayLike) -> NDArray[Any]:
    """Text and truth values are kept as objects, so that NumPy does not convert them when they meet numbers."""
    array = np.asarray(values)
    return np.asarray(values, dtype=object) if array.dtype.kind in "Ub" else array
