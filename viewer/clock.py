"""Times are milliseconds since the epoch, in UTC. This module reads and writes their other spellings."""

import re
import time
from datetime import UTC, datetime, timedelta
from functools import lru_cache

SECOND = 1000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
WEEK = 7 * DAY

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
LATEST = 253_402_128_000_000  # two days short of the year 10000, so that any time zone can show it
_UNITS = {"m": MINUTE, "h": HOUR, "d": DAY, "w": WEEK}


def now() -> int:
    return time.time_ns() // 1_000_000


def to_datetime(at: int) -> datetime:
    return _EPOCH + timedelta(milliseconds=at)


def iso(at: int) -> str:
    return f"{_iso_second(at // SECOND)}.{int(at % SECOND):03}Z"


@lru_cache(maxsize=1)
def _iso_second(second: int) -> str:
    return to_datetime(second * SECOND).isoformat().removesuffix("+00:00")


def parse_time(value: object, *, local: bool = False) -> int:
    """Read a date, or an epoch count in any usual unit. One without a zone is UTC, or local time if asked."""
    if isinstance(value, str):
        try:
            moment = datetime.fromisoformat(value)
        except ValueError:
            if re.fullmatch(r"\s*\d{9,19}(\.\d+)?\s*", value):
                return _from_epoch(float(value))
            moment = _from_other_spelling(value)
        if moment.tzinfo is None and not local:
            moment = moment.replace(tzinfo=UTC)
        return _in_range(round(moment.timestamp() * 1000))
    if isinstance(value, int | float) and not isinstance(value, bool):
        return _from_epoch(value)
    raise ValueError("is not a date")


def parse_bound(text: str, *, end: bool = False) -> int:
    """Read one end of a period as people type it: `3d`, `yesterday`, or a local date. A whole day includes its end."""
    word = text.strip().lower()
    if ago := re.fullmatch(r"(\d+) ?([mhdw])[a-z]*(?: ago)?", word):
        if word[ago.start(2) :].startswith("mo"):
            raise ValueError("counts months, which differ in length; use days or weeks")
        return max(0, now() - int(ago[1]) * _UNITS[ago[2]])
    if word in ("today", "yesterday"):
        text = (datetime.now() - timedelta(days=word == "yesterday")).date().isoformat()
    at = parse_time(text.strip(), local=True)
    whole_day = ":" not in text and datetime.fromtimestamp(at / 1000).time() == datetime.min.time()
    return at + DAY - 1 if end and whole_day else at


def _from_epoch(count: float) -> int:
    for below, to_milliseconds in ((1e11, 1e3), (1e14, 1), (1e17, 1e-3), (1e20, 1e-6)):
        if 0 <= count < below:
            return _in_range(round(count * to_milliseconds))
    raise ValueError("is out of range")


def _in_range(at: int) -> int:
    if not 0 <= at < LATEST:
        raise ValueError("is out of range")
    return at


def _from_other_spelling(text: str) -> datetime:
    import warnings

    from dateutil import parser

    text = re.sub(r"(?i)(?:GMT|UTC)(?=[+-]\d)|\(.*\)$", "", text[:100])  # dateutil reads GMT+2 as two hours west
    year_first = re.match(r"\s*\d{4}\D", text) is not None
    with warnings.catch_warnings():
        warnings.simplefilter("error", parser.UnknownTimezoneWarning)
        try:
            # Whatever the text leaves open shows as a difference between two readings.
            first = parser.parse(text.upper(), default=datetime(2000, 1, 1))
            whole = first == parser.parse(text.upper(), default=datetime(2004, 3, 3))
            certain = year_first or first == parser.parse(text.upper(), default=first, dayfirst=True)
        except parser.UnknownTimezoneWarning:
            raise ValueError("names its time zone ambiguously; use an offset such as +02:00") from None
        except (ValueError, OverflowError):
            whole = False
    if not whole:
        raise ValueError("is not a date; write it like 2026-08-26T14:03:05Z")
    if not certain:
        raise ValueError("could be day-first or month-first; write it like 2026-08-26T14:03:05Z")
    return first
