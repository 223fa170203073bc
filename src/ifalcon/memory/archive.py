"""A memory's file: a NumPy archive of the traces, with a JSON header. It holds no calibration."""

import dataclasses
import json
import zipfile
import zlib
from typing import Any, NamedTuple

import numpy as np

from ifalcon.errors import InputError, Position
from ifalcon.files import PathLike, file_errors, parse_json, replacing
from ifalcon.memory.calibration import Graded
from ifalcon.memory.columns import ACTION, Column, Part, Value, checked_numbers
from ifalcon.memory.literal import Literal
from ifalcon.memory.store import LAYERS, Layer, Store

FORMAT = "ifalcon-memory"
VERSION = 1
MAX_BYTES = 8 * 2**30
_PREAMBLE = 128  # The bytes in which NumPy describes an array.


class Contents(NamedTuple):
    store: Store
    method: Graded | Literal | None  # None where it had a filter of the user's own.
    capacity: int | None


def describe(column: Column) -> dict[str, Any]:
    levels = None if column.numeric else column.levels
    if isinstance(column.key, Part):
        return {"part": column.key.name, "levels": levels}
    return {"attribute": column.key, "levels": levels}


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"the memory is larger than {MAX_BYTES >> 30} GB", hint="set a capacity")


def write(path: PathLike, store: Store, method: Graded | Literal, capacity: int | None) -> None:
    """Save a store that has no removed rows."""
    settings = {field.name: getattr(method, field.name) for field in dataclasses.fields(method)}
    named = {"name": type(method).__name__.lower(), **settings}
    header = {
        "format": FORMAT,
        "version": VERSION,
        "method": None if callable(settings.get("filter")) else named,
        "capacity": capacity,
        "categorical": sorted(store.categorical),
        "discrete": store.discrete,
        "named_parts": store.named_parts,
        "next_id": store.next_id,
        "columns": list(map(describe, store.columns)),
    }
    arrays: dict[str, Any] = {
        "header": np.frombuffer(json.dumps(header, default=np.generic.item).encode(), np.uint8),
        "values": store.values[: store.size, : len(store.columns)],
        "ids": store.ids[: store.size],
        "layers": store.layers[: store.size],
    }
    check_size(sum(array.nbytes + _PREAMBLE for array in arrays.values()))  # Or it would not load.
    with replacing(path) as file:
        np.savez(file, **arrays)


def read(path: PathLike) -> Contents:
    position = Position(str(path))
    try:
        with file_errors(path, "read"), zipfile.ZipFile(path) as archive:
            check_size(sum(member.file_size for member in archive.infolist()))

            def array(name: str) -> Any:
                with archive.open(f"{name}.npy") as file:
                    return np.lib.format.read_array(file, allow_pickle=False)

            header = parse_json(array("header").tobytes().decode())
            require(header["format"] == FORMAT)
            if header["version"] != VERSION:
                cause = f"the file has format version {header['version']}, and this is {VERSION}"
                raise InputError(cause, hint="upgrade ifalcon")
            store = restore(header, array("values"), array("ids"), array("layers"))
            return Contents(store, method_from(header["method"]), header["capacity"])
    except InputError as error:
        raise InputError(error.cause, position, error.hint) from error
    except MemoryError as error:
        raise InputError("the file is damaged, or too large for this computer", position) from error
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        LookupError,
        OverflowError,
        RuntimeError,
        TypeError,
        ValueError,
    ) as error:
        cause = "this is not a saved memory, or it is damaged"
        raise InputError(cause, position, "use a file that Memory.save wrote") from error


def require(condition: object) -> None:
    if not condition:
        raise ValueError("the file contradicts itself")


def method_from(settings: dict[str, Any] | None) -> Graded | Literal | None:
    if settings is None:
        return None
    settings = dict(settings)
    name = settings.pop("name")
    require(name in ("graded", "literal"))
    return Graded(**settings) if name == "graded" else Literal(**settings)


def as_value(level: Any) -> Value:
    return tuple(map(as_value, level)) if isinstance(level, list) else level


def names_parts(level: Any) -> bool:
    return tuple(dict(level).items()) == level and all(type(name) is str for name, _ in level)


def restore(header: dict[str, Any], values: Any, ids: Any, layers: Any) -> Store:
    require(values.shape == (len(ids), len(header["columns"])) and layers.shape == ids.shape)
    require((values.dtype, ids.dtype, layers.dtype) == (np.float64, np.int64, np.uint8))
    require(ids.ndim == 1 and (layers < len(LAYERS)).all())
    require((np.diff(ids, prepend=-1, append=int(header["next_id"])) > 0).all())
    require(header["capacity"] is None or int(header["capacity"]) >= max(len(ids), 1))
    store = Store(header["categorical"], bool(header["discrete"]))
    store.named_parts = bool(header["named_parts"])
    for at, entry in enumerate(header["columns"]):
        key = Part(entry["part"]) if "part" in entry else entry["attribute"]
        column, levels = store.add_column(key, entry["levels"] is None), entry["levels"]
        cells = checked_numbers(values[:, at], key)
        if levels is not None:
            codes = [column.encode(as_value(level), learn=True) for level in levels]
            require(codes == list(range(len(levels))))
            require((np.isin(cells, codes) | np.isnan(cells)).all())
        require(column.numeric == (levels is None) and len(store.by_key) == at + 1)
    action = store.by_key.get(ACTION)
    if action and store.named_parts:
        require(not action.numeric and all(map(names_parts, action.levels)))
    require(store.named_parts or all(key == ACTION for key in store.by_key if type(key) is Part))
    awaiting = np.isnan(values[:, action.at]) if action else np.ones(len(ids), bool)
    require((awaiting == (layers == LAYERS.index(Layer.UNEXPECTED))).all())
    store.values, store.ids, store.layers = np.ascontiguousarray(values), ids, layers
    store.alive, store.size, store.next_id = np.ones(len(ids), bool), len(ids), header["next_id"]
    return store
