"""Looks for a file under any spelling of its path: relative, absolute, or with backslashes."""

import re

from viewer.effects.folders import is_absolute, resolved
from viewer.explain.provenance.sought import PROMPTS, Place, Sought, Voice
from viewer.explain.provenance.text import Span
from viewer.explain.provenance.words import COMMON

_NAME_CHARACTER = re.compile(r"[A-Za-z0-9_.+-]")
_PATH_SO_FAR = re.compile(r"(?:[\w.~+/-]|[)\]]+[\w.-]+[(\[]+(?=/))*")  # matched on reversed text
BRACKETED = r"(?:\([\w.-]+\)|\[\[?[\w.-]+\]\]?)"  # a part of a path, as web frameworks name their routes
_IN_EVERY_PROJECT = ("readme.md", "package.json", "pyproject.toml", "go.mod", "cargo.toml", "makefile", ".gitignore")
_DIFF_PREFIXES = ("a/", "b/", "./")
_LINE_NUMBER = re.compile(r":\d")


class FilePath(Sought):
    _edges = "", "(?![A-Za-z0-9_]|[-.][A-Za-z0-9_])"

    def __init__(self, path: str, folder: str | None) -> None:
        self.path = resolved(path, folder)
        self._folder = folder
        self._fold = str.lower if self.path[1:2] == ":" else str
        *self._folders, name = self._fold(self.path).split("/")
        self.text = self.path[-len(name) :] if name else self.path
        self._plain = self.text.isalpha()

    def find(self, text: str, place: Place) -> Span | None:
        for start, stop in self.occurrences(text, place):
            window = text[max(0, start - len(self.path) - 60) : start]
            before, left = self._fold(window.replace("\\", "/")), len(self._folders)
            if _NAME_CHARACTER.match(before[-1:]):
                continue
            while left and before.endswith(step := self._folders[left - 1] + "/"):
                if _NAME_CHARACTER.match(before[-len(step) - 1 : -len(step)]):
                    break
                before, left = before[: -len(step)], left - 1
            found = _PATH_SO_FAR.match(before[::-1]) if before.endswith("/") else None
            lead = found[0][::-1] if found else ""
            if self._is_meant(lead, left, before.endswith(("  ", "\t")), text[stop : stop + 2], place):
                return start - len(window) + len(before) - len(lead), stop
        return None

    def _is_meant(self, lead: str, left: int, indented: bool, after: str, place: Place) -> bool:
        """The text spells out all but `left` of the path's folders, after a `lead` that is no part of the path."""
        bare = left == len(self._folders) and not lead
        if bare and self._plain and (not after.startswith(("/", "\\")) or self.text.lower() in COMMON):
            return False
        if bare and place.voice is Voice.INSTRUCTIONS and self.text.lower() in _IN_EVERY_PROJECT:
            return False
        if not left and is_absolute(self.path):
            return True
        if not left:
            return not lead or lead in _DIFF_PREFIXES or is_absolute(lead)
        if not lead and place.voice in ((Voice.LATEST_PROMPT,) if bare else (*PROMPTS, Voice.ARGUMENTS)):
            return True  # people name a file by as little as they need to, and that is enough for an echo too
        if bare and indented and "." in self.text and _LINE_NUMBER.match(after):
            return True  # as do test runners
        above = "/".join(self._folders[:left])
        working, listed = ([self._fold(folder) for folder in folders] for folders in place.folders())
        if lead and lead not in _DIFF_PREFIXES:
            return any(resolved(lead, folder) == above for folder in working)
        if bare:
            return above in (listed or working) if listed or working else not self._plain
        elsewhere = not any(_nested(above, folder) or _nested(folder, above) for folder in working)
        return above in listed or above in working or (elsewhere and not self._plain)


def _nested(inner: str, outer: str) -> bool:
    return f"{inner}/".startswith(f"{outer}/")
