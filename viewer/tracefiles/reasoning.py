"""Reads reasoning that was not stored back from the agent's own file."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby, islice
from pathlib import Path

import orjson

from viewer.model import JsonObject, Message, Role
from viewer.redact import RunRedactor
from viewer.sources.contract import BadRecordError, Parser, Reader
from viewer.sources.registry import readers
from viewer.store.text.blocks import read_parts
from viewer.store.write import reasoning
from viewer.store.write.cursors import load_cursor
from viewer.store.write.late_secrets import keys_in_runs_of
from viewer.store.write.reasoning import Locator
from viewer.tracefiles.files import framed, is_compressed
from viewer.workspace import Workspace

_BYTES_A_JUMP = 128 * 1024  # what taking up a file in its middle costs, in bytes of reading on


def reasoning_texts(workspace: Workspace, events: Iterable[int]) -> dict[int, str]:
    """Redacted reasoning by event. An event is missing if its text was not stored and its file is gone."""
    ids = list(events)
    texts = {event: parts["text"] for event, parts in read_parts(workspace.store.db, ids, ["text"]).items()}
    return texts | read_from_sources(workspace, reasoning.locate(workspace.store, set(ids) - texts.keys()))


def read_from_sources(workspace: Workspace, locators: Iterable[Locator]) -> dict[int, str]:
    texts: dict[int, str] = {}
    for source, group in groupby(locators, lambda locator: locator.source):
        cursor, wanted = load_cursor(workspace.store, source), list(group)
        if cursor.path and (reader := readers().get(cursor.reader or "")):
            with suppress(OSError, BadRecordError):
                found = _find(reader, cursor.path, cursor.state, wanted)
                texts |= redacted_reasoning(workspace, {at: found[at.key] for at in wanted if at.key in found})
    return texts


def redacted_reasoning(workspace: Workspace, texts: dict[Locator, str]) -> dict[int, str]:
    threads = {at.thread_key for at in texts}
    redactors = {key: RunRedactor(workspace.redactor, keys_in_runs_of(workspace.store.db, [key])) for key in threads}
    return {at.event: redactors[at.thread_key].text(text) for at, text in texts.items()}


def _find(reader: Reader, path: str, state: bytes, wanted: list[Locator]) -> dict[str, str]:
    found: dict[str, str] = {}
    parser, keys = reader.parser(Path(path), {}), {locator.key for locator in wanted}
    if (rows := reader.query(Path(path), {"only": sorted({locator.thread_key for locator in wanted})})) is not None:
        return _first_of(keys, _reasoning_in(parser, rows))
    offsets = {locator.offset for locator in wanted}
    are_few = len(offsets) <= 1 + max(offsets) // _BYTES_A_JUMP
    for offset in offsets if are_few and not is_compressed(path) else ():
        with framed(path, offset) as framer:
            resumed = reader.parser(Path(path), orjson.loads(state).get("parser", {}))
            found.update(_reasoning_in(resumed, (row for row, _, _ in islice(framer, 1))))
    if missing := keys - found.keys():
        with framed(path) as framer:
            found |= _first_of(missing, _reasoning_in(parser, (row for row, _, _ in framer)))
    return found


def _first_of(keys: set[str], texts: Iterable[tuple[str, str]]) -> dict[str, str]:
    found = {}
    for key, text in texts:
        if key in keys:
            found[key] = text
            if len(found) == len(keys):
                break
    return found


def _reasoning_in(parser: Parser, rows: Iterable[JsonObject | object]) -> Iterator[tuple[str, str]]:
    for row in rows:
        with suppress(Exception):  # a row that cannot be read was reported when it was indexed
            for record in parser.read(row) if isinstance(row, dict) else ():
                if isinstance(record, Message) and record.role is Role.REASONING:
                    yield record.key, record.text
