"""Small helpers for turning values into rows and back."""

import hashlib
import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import orjson

from viewer.model import Json

Row: TypeAlias = dict[str, Any]
# Stands for a list in SQL, as in `where id in {LISTED}`, with `listed(values)` as its parameter.
LISTED = "(select value from json_each(?))"


def listed(values: Iterable[Any]) -> str:
    return orjson.dumps(list(values)).decode()


def encode(value: Json, *, sort_keys: bool = False) -> bytes:
    try:
        return orjson.dumps(value, option=orjson.OPT_SORT_KEYS if sort_keys else 0)
    except orjson.JSONEncodeError:  # it stops at 64-bit integers and 255 levels
        valid = json.loads(json.dumps(value), parse_constant=lambda _: None, parse_int=_readable_integer)
        return json.dumps(valid, ensure_ascii=False, separators=(",", ":"), sort_keys=sort_keys).encode(
            errors="replace"
        )


def _readable_integer(digits: str) -> int | str:
    """One that is too large even for a float could not be read back."""
    return int(digits) if len(digits) < 300 else digits


def text_or_json(value: Json) -> str:
    return value if isinstance(value, str) else encode(value).decode()


def digest(content: bytes) -> int:
    return int.from_bytes(hashlib.blake2b(content, digest_size=8).digest(), signed=True)


def column(db: sqlite3.Connection, query: str, *parameters: Any) -> list[Any]:
    return [value for (value,) in db.execute(query, parameters)]


def scalar(db: sqlite3.Connection, query: str, *parameters: Any) -> Any:
    found = db.execute(query, parameters).fetchone()
    return found[0] if found else None


class Upsert:
    """Writes the columns that a row has and leaves the others alone, so that partial records add up.

    `merge` gives the SQL for columns where the newer value does not simply win; `{old}` and `{new}` stand for the two.
    """

    def __init__(self, table: str, key: str, merge: Mapping[str, str] | None = None) -> None:
        self._table, self._key, self._merge = table, key, merge or {}
        self._statements: dict[tuple[str, ...], str] = {}

    def __call__(self, db: sqlite3.Connection, row: Row) -> None:
        columns = tuple(row)
        db.execute(self._statements.get(columns) or self._prepare(columns), tuple(row.values()))

    def many(self, db: sqlite3.Connection, rows: Iterable[Row]) -> None:
        """Only rows with the same columns keep their order."""
        by_columns = defaultdict(list)
        for row in rows:
            by_columns[tuple(row)].append(tuple(row.values()))
        for columns, alike in by_columns.items():
            db.executemany(self._statements.get(columns) or self._prepare(columns), alike)

    def _prepare(self, columns: tuple[str, ...]) -> str:
        names = [name for name in columns if name not in self._key.split(", ")]
        updates = ", ".join(
            f"{name} = " + self._merge.get(name, "{new}").format(old=name, new=f"excluded.{name}") for name in names
        )
        self._statements[columns] = (
            f"insert into {self._table} ({', '.join(columns)}) values ({', '.join('?' * len(columns))}) "
            f"on conflict ({self._key}) do {'update set ' + updates if updates else 'nothing'}"
        )
        return self._statements[columns]


FIRST = "coalesce({old}, {new})"
LEAST = "min(coalesce({old}, {new}), {new})"
GREATEST = "max(coalesce({old}, {new}), {new})"
PATCHED = "json_patch(coalesce({old}, '{{}}'), {new})"
