"""The words of a prompt or a reply as numbers, the same for each form of a word. Tasks are ranked by these."""

import re
import string
import unicodedata
import zlib
from bisect import bisect
from collections.abc import Iterator, Set
from functools import cache
from itertools import groupby
from typing import Any

WORD_BYTES = 4
_MOST_CHARACTERS = 40_000  # of one text; what follows is a pasted log or file
_LONGEST_WORD, _MOST_REMEMBERED = 40, 60_000
# Leaves letters, digits, apostrophes and all that is not ASCII, and turns the rest into spaces.
_KEPT = frozenset((string.ascii_letters + string.digits + "'").encode())
_SPACED = bytes(byte if byte in _KEPT or byte > 127 else 32 for byte in range(256))
# Scripts that put no space between words: Thai and Lao, Burmese, Khmer, kana, Han and Hangul.
_UNSPACED = ("\u0e00", "\u0f00", "\u1000", "\u10a0", "\u1780", "\u1800", "\u3040", "\ua000", "\uac00", "\ud7b0")
_PIECE = re.compile(r"[^\s!-&(-/:-@\[-`{-~]+")  # as `_SPACED` leaves them
_HUMP = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_ACCENT = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]")
_LANGUAGES = {"CYRILLIC": "russian", "GREEK": "greek", "ARABIC": "arabic", "DEVANAGARI": "hindi"}  # by script
_EMPTY_WORDS = frozenset(
    """a about also am an and any are as at be been being but by can could did do does doing for from had has have he
    her here his how i i'd i'll i'm i've if in into is it it's its just let let's me my no now of on or our please she
    should so some than that that's the their them then there these they this those to too us very was we we'll we're
    were what when where which while who why will with would you you're your""".split()  # noqa: SIM905
)
_NEGATIONS = frozenset({"don't", "dont", "didn't", "doesn't", "shouldn't", "mustn't", "never"})


class _Numbers(dict[bytes, bytes]):
    """For each stretch between ASCII spaces and punctuation, the numbers of the words in it."""

    def __missing__(self, piece: bytes) -> bytes:
        if len(self) > _MOST_REMEMBERED:
            self.clear()
        if piece.isalpha() and piece.istitle():
            numbers = self[piece.lower()]
        elif piece.isdigit() or (piece.isalnum() and piece.islower()):  # most, and so spared the general way
            numbers = _number(piece.decode()) if 1 < len(piece) <= _LONGEST_WORD else b""
        else:
            numbers = b"".join(map(_number, _words_in(piece.decode(errors="ignore"))))
        self[piece] = numbers
        return numbers


_numbers = _Numbers()


def bag_of(text: str, *, by_person: bool = False) -> bytes:
    """In the order of first use. The lowest bit of each number says whether a person wrote it."""
    pieces = text[:_MOST_CHARACTERS].encode(errors="ignore").translate(_SPACED).split()
    bag = b"".join(dict.fromkeys(map(_numbers.__getitem__, pieces)))
    if by_person:
        ones = int.from_bytes(b"\1\0\0\0" * (len(bag) // WORD_BYTES), "little")
        return (int.from_bytes(bag, "little") | ones).to_bytes(len(bag), "little")
    return bag


def numbers_in(bag: bytes) -> list[int]:
    """Without the bit that says who wrote them."""
    return [int.from_bytes(bag[at : at + WORD_BYTES], "little") & ~1 for at in range(0, len(bag), WORD_BYTES)]


def words_of(text: str) -> list[int]:
    return list(dict.fromkeys(numbers_in(bag_of(text))))


def places_of_words(text: str, wanted: Set[int]) -> Iterator[tuple[int, int, set[int]]]:
    """Where those words start and stop, and which of them stand there."""
    among = cache(lambda piece: wanted & {*numbers_in(_numbers[piece.encode(errors="ignore")])})
    for found in _PIECE.finditer(text[:_MOST_CHARACTERS]):
        if words := among(found[0]):
            parts = [] if found[0].isascii() else [(at, part) for at, part in _parts_of(found[0]) if among(part)]
            for at, part in parts or [(0, found[0])]:
                yield found.start() + at, found.start() + at + len(part), set(among(part) or words)


def _words_in(piece: str) -> list[str]:
    if piece.isascii():
        return _with_its_humps(piece)
    parts = (part for _, part in _parts_of(unicodedata.normalize("NFKC", piece).replace("’", "'")))
    return [word for part in parts for word in ([part] if _script_of(part[0]) == "unspaced" else _with_its_humps(part))]


def _parts_of(piece: str) -> Iterator[tuple[int, str]]:
    """Its words, with where they start. Where no spaces part them, each pair of letters stands for one."""
    start = 0
    for script, run in groupby(piece, _script_of):
        letters = "".join(run)
        if script == "unspaced":
            yield from ((start + at, letters[at : at + 2]) for at in range(max(1, len(letters) - 1)))
        elif script:
            yield start, letters
        start += len(letters)


@cache
def _script_of(letter: str) -> str | None:
    if letter not in "'’" and unicodedata.category(letter)[0] not in "LMN":
        return None
    return "unspaced" if bisect(_UNSPACED, letter) % 2 else "spaced"


def _with_its_humps(word: str) -> list[str]:
    """`refundOrder` is also `refund` and `order`."""
    if len(word := word.strip("'")) > _LONGEST_WORD:
        return []
    words = [word] if word.islower() or word.istitle() or not word.isascii() else [word, *_HUMP.findall(word)]
    return [each for each in dict.fromkeys(map(str.casefold, words)) if len(each) > 1]


def _number(word: str) -> bytes:
    if word in _EMPTY_WORDS:
        return b""
    if word.isascii():
        stem = "not" if word in _NEGATIONS else _stemmer("english").stemWord(word)
    elif language := _LANGUAGES.get(unicodedata.name(word[0], "").partition(" ")[0]):
        stem = _stemmer(language).stemWord(word)
    else:  # accents are often left out when searching
        stem = _stemmer("english").stemWord(_ACCENT.sub("", unicodedata.normalize("NFD", word)).replace("\u0131", "i"))
    return (zlib.crc32(stem.encode()) & ~1).to_bytes(WORD_BYTES, "little")


@cache
def _stemmer(language: str) -> Any:
    from Stemmer import Stemmer  # type: ignore[import-not-found, unused-ignore]

    return Stemmer(language, 0)  # with no cache of its own
