"""Numbers and plain words. They turn up everywhere, so a match counts only if what stands around it agrees."""

import re
from collections.abc import Iterator
from functools import cached_property

from viewer.effects.behaviour import words_in
from viewer.effects.verbs import words_of
from viewer.explain.provenance.sought import PROMPTS, Place, Sought, Voice
from viewer.explain.provenance.text import Span
from viewer.model import Action

COMMON = words_in("""
    true false null none nil yes no ok on off all any auto default and or not the this that it is in of to for with
    src lib bin tmp test tests doc docs build dist app cmd pkg internal main master head origin dev home usr var etc
    data file files name id type value text json list get set add new run error code content status
    utf-8 utf8 redacted""")
# Arguments that tune a call rather than say what it acts on.
_SETTINGS = words_in("""
    limit offset timeout max min page size depth count length ms seconds tokens retries context lines head tail jobs
    mode status state type format sort order method level priority permissions effort model shell a b c n""")
_NAMES_FOR_ID = words_in("id ids number num no pid")
_SYNONYMS = {"pull": "pr", "qty": "quantity"}
_LABEL = re.compile(r"""(?P<gap>[ \t"'`*:=#/(]{1,6})(?P<label>[\w-]{1,40})""")  # matched on reversed text
_CELL_START = re.compile(r"(?:^|\n)[ *+-]*\Z|[|\t] *\Z|  \Z")
_CELL_END = re.compile(r"\Z|\r?\n| *[|\t]|  ")
_WITHIN_A_WORD = re.compile(r"(?:[\w.]|\w-|\d[:/])\Z", re.ASCII)
_THOUSANDS = re.compile(r"(?<=[ $€£¥])\d{1,3}(?:,\d{3})+(?:\.\d+)?(?!,?\d)")
_GOES_ON = re.compile(r"[./]\w")
_LIST_ITEM = re.compile(r"[.)] ")


def name_words(name: str) -> frozenset[str]:
    return frozenset(_SYNONYMS.get(word.removesuffix("s"), word) for word in words_of(name))


def is_setting(name: str) -> bool:
    words = words_of(name)
    if not words or words[-1] in _NAMES_FOR_ID:
        return False
    return words[0] in ("max", "min") or (words[-1] in _SETTINGS and words != ["order"])


class Word(Sought):
    """`name` is what the call named the value; `custom` says that the tool is no coding agent's own."""

    common = True

    def __init__(self, text: str, name: str, *, custom: bool) -> None:
        self.text, self._custom, self._setting = text, custom, is_setting(name)
        self.doubted = self._setting
        words = name_words(name)
        self._is_id = bool(words & (_NAMES_FOR_ID | {"pr", "issue"}))
        self._nouns = {word.removesuffix("s") for word in words - _NAMES_FOR_ID}

    def find(self, text: str, place: Place) -> Span | None:
        for start, stop in self.occurrences(text, place):
            if self._agrees(text[max(0, start - 48) : start], text[start:stop], text[stop : stop + 16], place):
                return start, stop
            self.doubted = self.doubted or place.voice is not Voice.ARGUMENTS
        return None

    def _agrees(self, before: str, found: str, after: str, place: Place) -> bool:
        if self.text.isalpha() and (before.endswith("/") or _GOES_ON.match(after)) and not self._is_named(before):
            return False  # part of a path or a host
        if place.voice is Voice.LATEST_PROMPT:
            return self._custom or not self._setting or not self.text.isalpha() or self._is_named(before)
        if self._setting and not self._custom:
            return False
        proper = self._custom and found[0].isupper() and not self._setting
        if place.voice is Voice.PROMPT:
            return proper or self._is_named(before) or (self._custom and not self._setting)
        if place.voice is Voice.ARGUMENTS and self._custom:
            return True
        if self._setting:
            return self._is_named(before)
        if place.action == Action.READ and not self._custom:
            return False
        return proper or (_is_field(before, after) and (self._custom or not before.endswith("\t")))

    def _is_named(self, before: str) -> bool:
        """Whether the text labels the value as the call did: `"customer_id": 7`, `task #7`, `/pull/7`."""
        label = _label(before)
        nouns = {word.removesuffix("s") for word in label - _NAMES_FOR_ID}
        if nouns and self._nouns:
            return bool(nouns & self._nouns)
        return self._is_id and bool(label & _NAMES_FOR_ID)


class Number(Word):
    """Matches however it is written: 1200, 1,200 or 1200.00."""

    def __init__(self, text: str, name: str, *, custom: bool) -> None:
        whole, _, fraction = text.lstrip("-").partition(".")
        self._whole, self._fraction = whole, fraction.rstrip("0")
        super().__init__(whole + "." * bool(self._fraction) + self._fraction, name, custom=custom)
        self._digits = len(whole) + len(self._fraction)
        self._setting = self._setting and not (custom and len(self.text.rstrip("0")) > 3)  # a credit limit, say
        self.common = self._digits < 4
        self.doubted = self._setting or self._digits < 2
        self.needles = tuple({self.text.encode(): 0, self.text.replace(whole, f"{int(whole):,}", 1).encode(): 0})

    @property
    def traceable(self) -> bool:
        return self.text not in ("0", "1") or self._is_id

    def occurrences(self, text: str, place: Place) -> Iterator[Span]:
        for found in self._spellings.finditer(text):
            start, stop = found.span()
            if _WITHIN_A_WORD.search(text, max(0, start - 2), start):
                continue
            longer = _THOUSANDS.finditer(text, max(0, start - 16), stop + 16)
            if not any(other.start() <= start and stop <= other.end() and other[0] != found[0] for other in longer):
                yield start, stop

    @cached_property
    def _spellings(self) -> re.Pattern[str]:
        digits = _grouped(self._whole)
        fraction = rf"\.{self._fraction}0*" if self._fraction else r"(?:\.0+)?"
        return re.compile(rf"{digits}{fraction}(?![\d_]|[a-z]+\d|[-.:/]\d)")

    def _agrees(self, before: str, found: str, after: str, place: Place) -> bool:
        named = self._is_named(before)
        if self._setting:
            if place.voice is Voice.LATEST_PROMPT:
                return any(noun in f"{before[-24:]} {after}".lower() for noun in self._nouns if len(noun) > 2)
            return named and "next" in _label(before)
        if named or (self._is_id and self._digits > 1 and before.endswith("#")):
            return self._digits > 2 or self._is_id or place.voice in PROMPTS or self._custom
        starts_line = not before.rpartition("\n")[2].strip()
        if place.voice in PROMPTS:
            if self.text == "1" or (starts_line and _LIST_ITEM.match(after)):
                return False
            latest = place.voice is Voice.LATEST_PROMPT
            return self._digits > (2 if not latest else 0 if self._custom and not self._is_id else 1)
        if self._digits > 4 and not self.text.endswith("000"):
            return True
        shows_files = place.voice is Voice.INSTRUCTIONS or place.action in (Action.READ, Action.SEARCH, Action.EDIT)
        if (shows_files and (starts_line or not self._custom)) or (starts_line and before.endswith(" ")):
            return False  # line numbers
        if self._digits > 2 and (self._custom or place.voice is Voice.ARGUMENTS):
            return not after[:1].isalpha()
        return self._is_id and (starts_line or before.endswith("| ")) and _is_field(before, after)


def _grouped(digits: str) -> str:
    return digits if len(digits) < 4 else f"{_grouped(digits[:-3])},?{digits[-3:]}"


def _label(before: str) -> frozenset[str]:
    found = _LABEL.match(before[::-1])
    return name_words(found["label"][::-1]) if found else frozenset()


def _is_field(before: str, after: str) -> bool:
    """Whether the value stands alone: as a string in JSON, a cell of a table or a line of a listing."""
    if before[-1:] in ("'", '"') and after[:1] == before[-1:]:
        return not after[1:].lstrip().startswith(":")
    return bool(_CELL_START.search(before) and _CELL_END.match(after))
