"""Values to look for, each with its own idea of a match that is whole and no coincidence."""

import re
from collections.abc import Callable, Iterator
from enum import Enum, auto
from functools import cache, cached_property
from typing import NamedTuple

from viewer.explain.provenance.folders import Folders
from viewer.explain.provenance.text import Span

_UNESCAPED_RUN = re.compile(r"[ !#-%(-.0-;=?-\[\]-~]+")  # the same however often, and by whom, it is put in JSON
_LONGEST_NEEDLE = 48
_LINES_COMPARED = 60
_ANCHORS_TRIED = 20
_WORD = "[0-9A-Za-z_À-ɏͰ-ӿ]"  # scripts that set words apart with spaces
_HEX = re.compile(r"(?=.*\d)(?=.*[a-f])[0-9a-f]{7,39}")
_VERSION = re.compile(r"v?(\d+(?:\.\d+)+.*)")
_BRANCH = r"(?:(?:origin|upstream)/)?(?:main|master|HEAD|develop|trunk)"
EVERYDAY = re.compile(
    rf"""(?x)(?:refs/(?:heads|remotes)/)?{_BRANCH} | [01]\.[01]\.[01] | 127\.0\.0\.1 | 0\.0\.0\.0 | localhost | /dev/\w+
      | (?:https?://)?(?:www\.)?example\.(?:com|org) | application/json | node_modules | __pycache__"""
)
_EVERYDAY_COMMAND = re.compile(
    rf"git (?:status|diff|log|show|add|push|pull|fetch|branch|rev-parse)(?: (?:-[\w-]+|\.|origin|{_BRANCH}))*"
)

_edge = cache(re.compile)


class Voice(Enum):
    LATEST_PROMPT = auto()
    PROMPT = auto()
    INSTRUCTIONS = auto()
    RESULT = auto()
    ARGUMENTS = auto()


PROMPTS = (Voice.LATEST_PROMPT, Voice.PROMPT)


class Place(NamedTuple):
    """What kind of text is being searched."""

    voice: Voice
    folders: Callable[[], Folders]  # what its relative paths may be relative to
    action: str | None = None


class Sought:
    """A distinctive value, such as an id, a host or a phrase. Any whole occurrence counts."""

    common = False  # it occurs so often that only recent results are looked at
    doubted = False  # an occurrence was passed over as a coincidence, so "nowhere" would be untrue

    def __init__(self, text: str) -> None:
        version = _VERSION.fullmatch(text)
        self.text = version[1] if version else text.rstrip("/").removesuffix(".git") if "://" in text else text

    @cached_property
    def needles(self) -> tuple[bytes, ...]:
        """Any stored text with a match holds one of these."""
        run = max(_UNESCAPED_RUN.findall(self.text), key=len, default="")
        if not run.strip():
            run = max(re.split(r'[\s"\\]', self.text), key=len) or self.text
        return (run[-_LONGEST_NEEDLE:].encode(errors="replace"),)

    def find(self, text: str, place: Place) -> Span | None:
        return next(self.occurrences(text, place), None)

    def occurrences(self, text: str, place: Place) -> Iterator[Span]:
        """Its edges have patterns of their own, since those are slow to compile and the same for most values."""
        flags = re.IGNORECASE if place.voice in PROMPTS else re.NOFLAG
        left, right = (_edge(pattern, flags) for pattern in self._edges)
        at = 0
        while (span := self._next(text, at, flags)) and at <= len(text):
            if is_whole := left.match(text, span[0]) and right.match(text, span[1]):
                yield span
            at = max(span[0] + 1, span[1] if is_whole else 0)

    def _next(self, text: str, at: int, flags: re.RegexFlag) -> Span | None:
        if flags:
            return found.span() if (found := self._any_case.search(text, at)) else None
        return (start, start + len(self.text)) if (start := text.find(self.text, at)) >= 0 else None

    @cached_property
    def _any_case(self) -> re.Pattern[str]:
        return re.compile(re.escape(self.text), re.IGNORECASE)

    @cached_property
    def _edges(self) -> tuple[str, str]:
        """What must hold where it starts, and where it ends."""
        text, joiners = self.text, "[-.]" if re.search("[./@]", self.text) else "-"
        left = f"(?<!{_WORD})(?<!{_WORD}{joiners})" if re.match(_WORD, text) else ""
        right = f"(?!{_WORD}|{joiners}{_WORD})" if re.match(_WORD, text[-1]) else ""
        if _VERSION.fullmatch(text):
            return r"(?<![\d.a-uw-z])", r"(?!\w|[-.]\d|-(?:rc|alpha|beta))"
        if _HEX.fullmatch(text):
            return left, f"(?:{right}|(?=[0-9a-f]{{{40 - len(text)}}}(?!{_WORD})))"  # a commit's short name
        return left, r"(?!/?\w|(?!\.git\b)[-.?#]\w)" if "://" in text else right


class Command(Sought):
    """A shell command as a whole. A short one turns up in output and in old prompts by chance."""

    def find(self, text: str, place: Place) -> Span | None:
        if place.voice in (Voice.RESULT, Voice.PROMPT) and len(self.text) < 20:
            return None
        return super().find(text, place)


class Everyday(Sought):
    """A value that any model knows by heart and that examples are full of. Only a person's last words can give it."""

    common = doubted = True

    def find(self, text: str, place: Place) -> Span | None:
        return super().find(text, place) if place.voice is Voice.LATEST_PROMPT else None


def command_sought(text: str) -> Sought:
    return Everyday(text) if _EVERYDAY_COMMAND.fullmatch(text) else Command(text)


class Passage(Sought):
    """Long text. It matches where its lines stand in order, whatever indents or line numbers are between them."""

    def __init__(self, text: str) -> None:
        lines = [line for line in map(str.strip, text.splitlines()) if line]
        half = _LINES_COMPARED // 2
        self._lines = lines if len(lines) <= _LINES_COMPARED else lines[:half] + lines[-half:]
        self._slack = 40 * len(lines) + len(text)
        super().__init__(max(self._lines, key=len))

    def find(self, text: str, place: Place) -> Span | None:
        anchor = -1
        for _ in range(_ANCHORS_TRIED):
            if (anchor := text.find(self.text, anchor + 1)) < 0:
                break
            if self._stands_around(anchor, text):
                return anchor, anchor + len(self.text)
        return None

    def _stands_around(self, anchor: int, text: str) -> bool:
        at = max(0, anchor - self._slack)
        for line in self._lines:
            if (at := text.find(line, at, anchor + len(self.text) + self._slack)) < 0:
                return False
            at += len(line)
        return True
