"""Saved files: named columns of any lengths and a JSON header, in one Parquet file.

Each Parquet row holds the next stretch of every column, as a list. The header is in the file's metadata, which
readers limit in size, so the free-form `about` is a column of its own.
"""

from __future__ import annotations

import json
import os
import uuid
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from simkit.analysis.encoding import decode as decode
from simkit.analysis.encoding import encode as encode
from simkit.errors import InputError
from simkit.version import __version__

FORMAT = 2
_HEADER, _CHECKSUM = b"simkit", b"simkit.crc32"
_ABOUT = "_about"
_STRETCH = 1 << 16
_DICTIONARY_BYTES = 1 << 24

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Saved:
    kind: str
    about: dict[str, Any]
    columns: dict[str, Any]
    """Arrays and lists, as they were written."""
    format: int


def write(
    path: PathLike,
    kind: str,
    about: Mapping[str, Any],
    columns: Mapping[str, np.ndarray | list[Any]],
    *,
    repetitive: bool = False,
) -> None:
    """Write the file whole, or leave what was there. `about` is JSON-ready; a list may hold any values.

    `repetitive` keeps each distinct value once, which pays where values recur too far apart for zstd to notice.
    """
    import pyarrow as pa
    import pyarrow.parquet as pq

    target = Path(os.path.realpath(Path(path).expanduser()))
    described = np.frombuffer(json.dumps(about, default=encode).encode(), dtype=np.uint8)
    packed = {name: _pack(column) for name, column in {**columns, _ABOUT: described}.items()}
    rows = max((len(array) for _, array in packed.values())) // _STRETCH + 1
    starts = np.arange(rows + 1) * _STRETCH
    lists = {
        name: pa.LargeListArray.from_arrays(np.minimum(starts, len(array)), array)
        for name, (_, array) in packed.items()
    }
    contents = {name: [form, len(array)] for name, (form, array) in packed.items()}
    header = json.dumps({"format": FORMAT, "kind": kind, "simkit": __version__, "columns": contents})
    table = pa.table(lists, metadata={_HEADER: header, _CHECKSUM: str(zlib.crc32(header.encode()))})
    draft = target.parent / f".{uuid.uuid4().hex}.partial"
    try:
        _refuse_to_replace(target, path)
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("xb") as file:
                pq.write_table(
                    table,
                    file,
                    row_group_size=512 if repetitive else 16,
                    compression="zstd",
                    use_dictionary=repetitive,
                    dictionary_pagesize_limit=_DICTIONARY_BYTES,
                    write_statistics=False,
                    write_page_checksum=True,
                )
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot save to {path}: {error.strerror or error}. Choose another place.") from error


def _refuse_to_replace(target: Path, shown: PathLike) -> None:
    """Only a file that simkit saved, an empty one, or a .parquet file that cannot be read may be replaced."""
    import pyarrow as pa

    if not target.exists():
        return
    if not target.is_file():
        what = "a folder" if target.is_dir() else "not an ordinary file"
        raise InputError(f'Cannot save to {shown}: it is {what}. Give a file name, such as "run.parquet".')
    with target.open("rb") as file:
        try:
            replaceable = _HEADER in (_open(file).metadata.metadata or {})
        except (pa.ArrowException, OSError, ValueError):
            replaceable = target.suffix.lower() == ".parquet" or not target.stat().st_size
    if not replaceable:
        raise InputError(f"Cannot save to {shown}: simkit did not write the file there. Delete it or use another name.")


def _pack(column: np.ndarray | list[Any]) -> tuple[str, Any]:
    """The form that a column is kept in, and the Arrow array."""
    import pyarrow as pa

    if isinstance(column, np.ndarray) and column.dtype.kind in "biuf":
        return "array", pa.array(column)
    values = column.tolist() if isinstance(column, np.ndarray) else column
    types = set(map(type, values))
    plain = {bool: pa.bool_(), int: pa.int64(), float: pa.float64(), str: pa.large_string()}
    if len(types) == 1 and (only := types.pop()) in plain:
        try:
            return "list", pa.array(values, plain[only])
        except (OverflowError, UnicodeError):
            pass  # JSON holds any whole number and any text
    return "json", pa.array([json.dumps(encode(value)) for value in values], pa.large_string())


def read(path: PathLike) -> Saved:
    """What `write` wrote. Anything else is an InputError that says why."""
    from pyarrow.compute import list_flatten

    try:
        file = Path(path).expanduser().open("rb")
    except OSError as error:
        raise InputError(f"Cannot open {path}: {error.strerror}.") from error
    with file, reading(path):
        parquet = _open(file)
        metadata = parquet.metadata.metadata or {}
        if _HEADER not in metadata:
            raise InputError(f"{path} is a Parquet file, but not one that simkit saved.")
        header = json.loads(metadata[_HEADER])
        if header["format"] > FORMAT:
            raise InputError(
                f"{path} was saved by a newer simkit, in format version {header['format']}. "
                f"This one ({__version__}) reads up to version {FORMAT}: upgrade it."
            )
        if zlib.crc32(metadata[_HEADER]) != int(metadata[_CHECKSUM]):
            raise ValueError("its header does not match its checksum")
        columns = {}
        for name, (form, length) in header["columns"].items():
            stored = parquet.read([name], use_threads=False)[name].combine_chunks()
            columns[name] = _unpack(form, list_flatten(stored))
            if len(columns[name]) != length:
                raise ValueError(f"column {name} has {len(columns[name])} values, not {length}")
        about = header["about"] if header["format"] == 1 else json.loads(columns.pop(_ABOUT).tobytes())
        return Saved(header["kind"], about, columns, header["format"])


def _open(file: BinaryIO) -> Any:
    """The Parquet file, whose metadata may be as large as the file itself, as in format 1."""
    import pyarrow.parquet as pq

    size = min(os.fstat(file.fileno()).st_size + 1, 2**31 - 1)
    return pq.ParquetFile(file, page_checksum_verification=True, thrift_string_size_limit=size)


def _unpack(form: str, array: Any) -> Any:
    import pyarrow as pa

    if array.null_count:
        raise ValueError("some values are gone")
    if form == "array":
        return array.to_numpy(zero_copy_only=False)
    if not pa.types.is_large_string(array.type):
        return array.to_numpy(zero_copy_only=False).tolist()
    coded = array.dictionary_encode()  # equal texts then share one object, as they did in the run
    distinct = coded.dictionary.to_pylist()
    if form == "json":
        distinct = [decode(json.loads(text)) for text in distinct]
    return np.fromiter(distinct, dtype=object, count=len(distinct)).take(coded.indices.to_numpy()).tolist()


@contextmanager
def reading(path: PathLike) -> Iterator[None]:
    """Turn a failure to make sense of a file's contents into an InputError."""
    import pyarrow as pa

    try:
        yield
    except (pa.ArrowException, OSError, LookupError, ValueError, TypeError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).strip().rstrip(".")
        raise InputError(f"{path} is damaged, or is not a file that simkit saved: {cause}.") from error
