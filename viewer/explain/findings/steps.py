"""An event as the detectors see it. Whatever is costly is worked out only if one of them asks."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from viewer.effects.classify import Effect, effect_of, is_shell
from viewer.effects.folders import FILE_KEYS
from viewer.effects.shell import command_of
from viewer.effects.verbs import effect_of_name, words_of, words_of_tool
from viewer.explain.provenance.values import leaves
from viewer.json_text import parsed
from viewer.model import Action, EventKind, Http, Json, Outcome, Policy
from viewer.store.connection import Store
from viewer.store.read.events import EventRow, events_by_id
from viewer.store.sql import encode
from viewer.store.text.blocks import read_parts

_TOKEN = re.compile(r"\w[\w.@-]*\w|\w")
_DRY_RUN = re.compile(r"(?i)dry.?run|preview|validate.?only")
_NO_CODING_TOOL = (None, Action.OTHER)


class Step:
    def __init__(self, store: Store, row: EventRow, parts: dict[str, Json]) -> None:
        self.store, self.row = store, row
        self.args: Json = parsed(parts.get("args"))  # only of shell commands and custom tools
        self.text: str = parts.get("text", "")  # only of prompts and replies
        self.is_call = row.kind == EventKind.CALL and not row.wraps
        self.is_prompt = row.kind == EventKind.USER and row.thread == row.run
        self.is_custom = self.is_call and row.action in _NO_CODING_TOOL
        self.succeeded = row.outcome == Outcome.SUCCESS
        self._parts: dict[tuple[str, ...], Json] = {}

    def part(self, *fields: str) -> Json:
        """The first of the fields that is stored."""
        if fields not in self._parts:
            names = [field.partition(":")[0] for field in fields]
            parts = read_parts(self.store.db, [self.row.id], names).get(self.row.id, {})
            self._parts[fields] = next((parts[field] for field in fields if field in parts), None)
        return self._parts[fields]

    @cached_property
    def output(self) -> str:
        return _flat(self.part("result", "result_seen", "error"))

    @cached_property
    def argument_tokens(self) -> set[str]:
        return tokens_of(_flat(self.args))

    @cached_property
    def command(self) -> str | None:
        return command_of(self.args) if self.is_call and is_shell(self.row.tool or "", self.row.action) else None

    @cached_property
    def policy(self) -> Policy:
        return self.row.facts.get("policy", {})

    @cached_property
    def requests(self) -> list[Http]:
        """Without headers and bodies."""
        http = self.row.facts.get("http", {})
        return [http[place] for place in sorted(http, key=int)]

    @cached_property
    def effect(self) -> Effect:
        return effect_of(self.row.tool or "", self.row.action, self.args, self.requests)

    @cached_property
    def name_words(self) -> list[str]:
        """Of the tool's own name, without its server's."""
        return words_of_tool(self.row.tool or "")

    @cached_property
    def verb(self) -> str | None:
        """The first word of its name that promises a change."""
        return next((word for word in self.name_words if effect_of_name(word).writes), None)

    @cached_property
    def values(self) -> list[tuple[str, Json]]:
        """Each scalar argument with its key."""
        return [(key, value) for _, key, value in leaves(self.args)]

    @property
    def paths(self) -> list[str]:
        """The files that an agent's own tool was given."""
        return [str(value) for key, value in self.values if key.lower() in FILE_KEYS]

    @property
    def is_dry_run(self) -> bool:
        asked = (value is True and _DRY_RUN.fullmatch(key) for key, value in self.values)
        return bool(self.policy.get("dry_run")) or any(asked)

    @property
    def may_have_worked(self) -> bool:
        """A call that timed out may have taken effect all the same."""
        return self.row.outcome in (Outcome.SUCCESS, Outcome.UNKNOWN, Outcome.TIMED_OUT) and not self.is_dry_run


def load_steps(store: Store, events: Sequence[int]) -> list[Step]:
    found = events_by_id(store, events)
    rows = [found[event] for event in events if event in found]  # any other was erased just now
    read = {row.id for row in rows if row.kind != EventKind.CONTEXT and row.action in (Action.SHELL, *_NO_CODING_TOOL)}
    parts = read_parts(store.db, read, ["args", "text"])
    # A call whose arguments retention has dropped would be misjudged as one that had none.
    judged = (row for row in rows if row.args_hash is None or row.id in parts or row.id not in read)
    return [Step(store, row, parts.get(row.id, {})) for row in judged]


def rest_of_turn(steps: Sequence[Step], place: int, most: int) -> Iterator[Step]:
    """The run's next calls, sub-agents' included, until a person speaks."""
    run = steps[place].row.run
    for step in steps[place + 1 : place + 1 + most]:
        if step.row.run == run:
            if step.is_prompt:
                return
            if step.is_call:
                yield step


def tokens_of(text: str) -> set[str]:
    return set(_TOKEN.findall(text.lower()))


def ids_in(step: Step) -> set[str]:
    """What its arguments and addresses name things by."""
    texts = [step.command] if step.command else [str(value) for _, value in step.values if isinstance(value, str)]
    texts += [str(request.get("url", "")).split("/", 3)[-1] for request in step.requests]
    found = {token for text in texts for token in _TOKEN.findall(text[:2000]) if _is_id(token)}
    return found | {str(value) for key, value in step.values if value and words_of(key)[-1:] == ["id"]}


def _flat(value: Json) -> str:
    return value if isinstance(value, str) else "" if value is None else encode(value).decode()


def _is_id(token: str) -> bool:
    return len(token) > 2 and any(map(str.isdigit, token)) and not re.fullmatch(r"v?[\d.]+\.\d+|v\d+", token)
