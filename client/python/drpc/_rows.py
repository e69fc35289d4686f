"""Typed rows, and their form on the wire."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from drpc.v1 import drpc_pb2


class Rows(list[tuple[Any, ...]]):
    """A list of tuples, with the names of their fields. Values are None, bool, int, float, str, bytes, list or dict."""

    def __init__(self, fields: Sequence[str], rows: Iterable[Sequence[Any]] = ()) -> None:
        super().__init__(map(tuple, rows))
        self.fields = (fields,) if isinstance(fields, str) else tuple(fields)

    def dicts(self) -> list[dict[str, Any]]:
        return [dict(zip(self.fields, row, strict=True)) for row in self]

    def __repr__(self) -> str:
        return f"Rows({self.fields!r}, {super().__repr__()})"


def read_rows(message: drpc_pb2.Rows) -> Rows:
    return Rows([field.name for field in message.fields], (_read_list(row) for row in message.rows))


def write_rows(rows: Rows) -> drpc_pb2.Rows:
    message = drpc_pb2.Rows(fields=[drpc_pb2.Field(name=name) for name in rows.fields])
    for row in rows:
        _write_list(row, message.rows.add())
    return message


def plain(value: Any) -> Any:
    """The list or number that an array or scalar of NumPy, PyTorch and the like stands for."""
    if not hasattr(value, "tolist"):
        raise TypeError(f"a reply cannot hold {type(value).__name__} values")
    return value.tolist()


def _read_list(message: drpc_pb2.List) -> list[Any]:
    return [_read_value(value) for value in message.values]


def _read_value(message: drpc_pb2.Value) -> Any:
    match kind := message.WhichOneof("kind"):
        case None:
            return None
        case "list_value":
            return _read_list(message.list_value)
        case "map_value":
            items = _read_list(message.map_value)
            return dict(zip(items[::2], items[1::2], strict=True))
    return getattr(message, kind)


def _write_list(values: Iterable[Any], message: drpc_pb2.List) -> None:
    message.SetInParent()
    for value in values:
        _write_value(value, message.values.add())


def _write_value(value: Any, message: drpc_pb2.Value) -> None:
    match value:
        case None:
            pass
        case bool():
            message.bool_value = value
        case int():
            message.int_value = value
        case float():
            message.double_value = value
        case str():
            message.string_value = value
        case bytes():
            message.bytes_value = value
        case list() | tuple():
            _write_list(value, message.list_value)
        case Mapping():
            _write_list((part for key, item in value.items() for part in (str(key), item)), message.map_value)
        case _:
            _write_value(plain(value), message)
