"""Lays a JSON value out flat, without recursion, and works out which name each string or number stands under."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import repeat
from typing import Any, NamedTuple

from viewer.redact import contacts
from viewer.redact.commands import PROGRAMS
from viewer.redact.kubernetes import DATA_FIELDS
from viewer.redact.names import sense_of

_LISTS = (list, tuple)
_LEAVES = {str, int, float, bool, type(None)}
_PAIR_NAMES = ("name", "key", "header", "field", "parameterkey", "keyname", "outputkey", "variable", "path", "setting")
_SIDES = ("old", "new", "before", "after", "old_value", "new_value", "oldvalue", "newvalue")  # of a change
_PAIR_VALUES = ("value", "values", "default", "stringvalue", "parametervalue", "outputvalue", "text", *_SIDES)
_FORM_FIELDS = ("selector", "element", "label")  # how a browser tool says where it types
_TYPES = ("kind", "Type")
_HOLDERS = ("secrets", "passwords", "credentials", "cookies", "tokens", "api_keys", "apikeys")
_PRIVATE_IN_WEB_KEYS = ("k", "d", "p", "q", "dp", "dq", "qi")
_EVERY_VALUE = "stringData password"  # no ordinary name: what stands under it is secret whatever its own name

Name = str | list[str]  # a list names the columns of a table


class Tree:
    """`nodes` holds every part of the value, with the children of each container side by side."""

    def __init__(self, value: Any) -> None:
        self.nodes = nodes = [value]
        strings: dict[int, str] = {}
        self.strings = strings
        self.keys: list[str] = []
        self.names: dict[int, Name] = {}  # only of the nodes that have a telling one
        self.commands: list[range] = []
        self._shapes: dict[tuple[Any, ...], _Keys] = {}
        self._containers: list[int] = []
        self._first_children: list[int] = []
        self._stale: set[int] = set()  # places in `_containers`
        self._new_keys: dict[int, list[Any]] = {}
        for index, node in enumerate(nodes):  # it grows as we go
            if isinstance(node, str):
                strings[index] = node
            elif type(node) in _LEAVES:
                continue
            elif isinstance(node, dict):
                if (keys := self._shapes.get(shape := tuple(node))) is None:
                    keys = self._shapes[shape] = _read_keys(shape)
                    self.keys += keys.strings
                if keys.are_telling or keys.labels or index in self.names:
                    self._name_members(index, node, keys)
                self._containers.append(index)
                self._first_children.append(len(nodes))
                nodes += node.values()
            elif isinstance(node, _LISTS):
                self._name_items(index, node)
                self._containers.append(index)
                self._first_children.append(len(nodes))
                nodes += node

    def replace(self, index: int, leaf: str) -> None:
        self.nodes[index] = self.strings[index] = leaf
        self._mark_stale(bisect_right(self._first_children, index) - 1)

    def replace_strings(self, new: dict[str, str]) -> None:
        for index in [index for index, string in self.strings.items() if string in new]:
            self.replace(index, new[self.nodes[index]])
        if not new.keys().isdisjoint(self.keys):
            for place, index in enumerate(self._containers):
                if isinstance(node := self.nodes[index], dict) and not new.keys().isdisjoint(node):
                    self._new_keys[index] = [new.get(key, key) for key in node]
                    self._mark_stale(place)

    def value(self) -> Any:
        """Containers are copied only where something in them was replaced."""
        for place in sorted(self._stale, reverse=True):
            index, first = self._containers[place], self._first_children[place]
            old = self.nodes[index]
            items = self.nodes[first : first + len(old)]
            keys = self._new_keys.get(index, old)
            self.nodes[index] = dict(zip(keys, items, strict=True)) if isinstance(old, dict) else items
        return self.nodes[0]

    def _mark_stale(self, place: int) -> None:
        while place >= 0 and place not in self._stale:
            self._stale.add(place)
            place = bisect_right(self._first_children, self._containers[place]) - 1

    def _name_members(self, index: int, node: dict[Any, Any], keys: "_Keys") -> None:
        parent = name if isinstance(name := self.names.get(index), str) else ""
        label = _label(node, keys.labels) or parent
        if label or keys.are_special:
            self._name_children([_name_under(node, str(key), parent, label) for key in node])
        elif keys.are_telling:
            self._name_children(keys.names)

    def _name_items(self, index: int, items: Sequence[Any]) -> None:
        first = len(self.nodes)
        if name := self.names.get(index, ""):
            self._name_children(_names_in_array(items, name))
        if _is_pair(items):
            self.names[first + 1] = items[0]
        if _is_command(items):
            self.commands.append(range(first, first + len(items)))

    def _name_children(self, names: Iterable[Name]) -> None:
        for index, name in enumerate(names, len(self.nodes)):
            if name:
                self.names[index] = name


def flat_strings(node: dict[Any, Any]) -> list[str] | None:
    """The keys and strings of an object that needs no tree, as most arguments do not: it is flat, with plain keys."""
    keys = _read_keys(tuple(node))
    if keys.are_telling or keys.labels or not _LEAVES.issuperset(map(type, node.values())):
        return None
    return keys.strings + [item for item in node.values() if type(item) is str]


class _Keys(NamedTuple):
    strings: list[str]
    names: list[str]  # each key if it is telling, and otherwise empty
    labels: list[str]  # the keys whose values may say what the other values are
    are_special: bool  # those of a table or a JSON Web Key
    are_telling: bool


@lru_cache(maxsize=256)
def _read_keys(keys: tuple[Any, ...]) -> _Keys:
    strings = [key for key in keys if isinstance(key, str)]
    names = [key if _is_telling(key) else "" for key in keys]
    labels = [key for key in strings if key.lower() in _PAIR_NAMES + _FORM_FIELDS or key in _TYPES]
    if "op" not in keys and "path" in labels:  # only a JSON Patch names a field by its path
        labels.remove("path")
    are_special = "kty" in keys or ("columns" in keys and "rows" in keys)
    return _Keys(strings, names, labels, are_special, are_special or any(names))


def _label(node: dict[Any, Any], keys: list[str]) -> str:
    if "domain" in node and "name" in node:  # a cookie
        return "cookie"
    for key in keys:
        if not isinstance(text := node[key], str):
            continue
        if key in _TYPES:
            if text in ("Secret", "SecureString"):
                return "password"
        elif key in _FORM_FIELDS:
            if "password" in text.lower():
                return "password"
        elif _is_telling(text):
            return text
    return ""


def _is_telling(name: Any) -> bool:
    return isinstance(name, str) and len(name) < 128 and _is_telling_name(name)


@lru_cache(maxsize=1024)
def _is_telling_name(name: str) -> bool:
    if name.count(" ") >= 3 or "[REDACTED:" in name:
        return False
    label = name.encode(errors="replace")
    return sense_of(label) not in (None, "query") or contacts.kind_of(label) is not None


def _is_pair(items: Sequence[Any]) -> bool:
    return len(items) == 2 and _is_telling(items[0]) and not _is_word(items[1])


def _is_word(value: Any) -> bool:
    """`["password", "email"]` lists two fields; it does not set one."""
    return isinstance(value, str) and value.replace("_", "").replace("-", "").isalpha() and len(value) < 16


def _is_command(items: Sequence[Any]) -> bool:
    if not items or not all(map(isinstance, items, repeat(str))):
        return False
    return items[0] in PROGRAMS or any(item.startswith("-") for item in items)


def _names_in_array(items: Sequence[Any], name: Name) -> Sequence[Name]:
    if isinstance(name, list) and items and not isinstance(items[0], _LISTS):
        return name[: len(items)]
    if name == "auth" and len(items) == 2 and isinstance(items[1], str) and not _is_word(items[1]):
        return name, "password"
    return [name] * len(items)


def _name_under(node: dict[Any, Any], key: str, parent: str, label: str) -> Name:
    if parent == _EVERY_VALUE or (key in DATA_FIELDS and node.get("kind") == "Secret"):
        return _EVERY_VALUE
    if label and key.lower() in _PAIR_VALUES:
        return label
    if _is_telling(key):
        return key
    if key in _PRIVATE_IN_WEB_KEYS and "kty" in node:
        return "private_key"
    if key == "rows" and isinstance(columns := node.get("columns"), _LISTS):
        return [column if _is_telling(column) else "" for column in columns]
    is_public = key == "id" or key.endswith("Id") or key.lower().endswith(("_id", "name", "user", "type", "domain"))
    return "token" if parent.lower() in _HOLDERS and not is_public else ""
