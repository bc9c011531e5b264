"""Redacts the inputs of one run in turn, so that what one of them gives away is used on the others."""

from collections.abc import Iterable
from typing import Any

from viewer.redact import answers
from viewer.redact.asks import Ask, ask_in_message, ask_of_call
from viewer.redact.echoes import Echoes, is_distinctive
from viewer.redact.marks import MARK
from viewer.redact.redactor import Redactor
from viewer.redact.spans import SECRET, Span, lazy

_HELD = 256  # spellings; older ones are found by their fingerprints
_ASKS = 32
_MESSAGE = ""  # in the place of a call's key
_LONGEST_WORD = 200
_MOST_MET = 200_000
_WORDS = (lazy(rb"[\w+/-]{7,}=*"), lazy(rb"[A-Za-z0-9]{7,}"), lazy(rb"""[^\s"'`\\=:]{6,}[^\s"'`\\=:.,;)]"""))


class RunRedactor(Redactor):
    """For one thread of control. Secrets known from `threads`, or everywhere, go from each input.

    Without `threads`, the caller looks for them and tells `recall`, which costs less for many small inputs.
    `asks` holds the calls whose results are to be secrets. It can be stored and given to a later redactor.
    """

    def __init__(
        self, redactor: Redactor, threads: Iterable[str] | None = None, asks: dict[str, int] | None = None
    ) -> None:
        vars(self).update(vars(redactor), _scanner=redactor._scanner)
        self._threads = None if threads is None else frozenset(threads)
        self.asks = {} if asks is None else asks
        self.learned: list[Span] = []  # what was given away and has not been taken, for `known.add`
        self._plain = redactor

    def identifier(self, text: str) -> str:
        """An id always comes out the same, even once it has been used as a secret."""
        return self._plain.identifier(text)

    def request(self, key: str, tool: str | None, args: Any) -> Any:
        """A call's arguments."""
        return self.without(self.in_request(key, tool, args), args)

    def answer(self, key: str, result: Any) -> Any:
        """What the call with that key returned."""
        return self.without(self.in_answer(key, result), result) if key in self.asks else self.value(result)

    def in_request(self, key: str, tool: str | None, args: Any) -> list[Span]:
        """The secrets in a call's arguments that only the call as a whole gives away."""
        if ask := ask_of_call(tool, args):
            self._expect(key, ask)
        elif key in self.asks:
            del self.asks[key]
        return answers.in_arguments(args, ask, self._echoes) if ask or (self._echoes and type(args) is dict) else []

    def in_answer(self, key: str, result: Any) -> list[Span]:
        return answers.in_result(result, Ask(self.asks[key])) if key in self.asks else []

    def without(self, secrets: list[Span], value: Any) -> Any:
        return self._value(value, secrets) if secrets else self.value(value)

    def message(self, text: str, *, by_model: bool = False, command: bool = False) -> str:
        """It may answer the one before it: a model's question, or a `command` that a person ran."""
        given = [] if by_model else self.in_answer(_MESSAGE, text) + answers.in_remark(text)
        redacted: str = self.without(given, text)
        self.asks.pop(_MESSAGE, None)
        if ask := ask_in_message(text) if by_model else command and ask_of_call(None, text):
            self._expect(_MESSAGE, ask)
        return redacted

    def take_learned(self) -> list[Span]:
        learned, self.learned = self.learned, []
        return learned

    def recall(self, spans: Iterable[Span]) -> list[Span]:
        """Remove these from the inputs that follow. Returns those that were not being removed."""
        new = [span for span in spans if span.secret not in self._echoes]
        self._echoes = self._echoes.including(new, sure=True)
        return new

    def let_go(self) -> None:
        """Call it once all that was learned has been added to the known secrets."""
        self._echoes = self._echoes.latest(_HELD)

    def learn_from_marks(self, texts: Iterable[bytes], marks: set[str]) -> None:
        """For text stored before secrets were remembered: a word that has the fingerprint of a mark is that secret."""
        met: set[bytes] = set()  # most stretches between spaces come again and again
        for text in texts if marks else ():
            new = set(text.replace(b"\\n", b" ").split()) - met
            if len(met) > _MOST_MET:
                met.clear()
            met |= new
            plain = b" ".join(new)
            words = {word for pattern in _WORDS for word in pattern.findall(plain) if len(word) < _LONGEST_WORD}
            self._remember([Span(0, 0, word) for word in words if self._digest(word)[:8] in marks])

    def _expect(self, key: str, ask: Ask) -> None:
        self.asks.pop(key, None)
        self.asks[key] = int(ask)
        if len(self.asks) > _ASKS:
            del self.asks[next(iter(self.asks))]

    def _repeats(self, data: bytes, echoes: Echoes) -> list[Span]:
        return echoes.find(data) if self._threads is None else echoes.find(data) + self.known.find(data, self._threads)

    def _remember(self, found: list[Span]) -> None:
        if new := {span.secret: span for span in found if span.secret not in self._echoes and is_distinctive(span)}:
            self.learned += new.values()
            self._echoes = self._echoes.including(new.values())


def fingerprints_in(text: bytes) -> set[str]:
    """Of the marks for secrets that only their context gave away."""
    return {mark["fingerprint"] for mark in MARK.finditer(text.decode()) if mark["kind"] == SECRET}
