"""What a diff does to a test: changes or removes what it expects, or renames, skips or deletes it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from viewer.model import FileChange

_ASSERTION = re.compile(
    r"""(?x)\b(?:[aA]ssert\w*|refute\w*|require\.\w+|expect(?:ed\w*|Err\w*)?|andExpect|want\w*
            |EXPECT_\w+|ASSERT_\w+|XCTAssert\w*|verify)\b
      | \.(?:[sS]hould\w*|to(?:Be|Equal|Have|Match|Contain|Throw|StrictEqual)\w*|is(?:EqualTo|True|False)|must_\w+)\b
      | \bshould(?:Be|Equal)\b | \b(?:raises|is_expected)\b | \bt\.(?:is|deepEqual|equal|true|false)\(
      | \bparametrize\( | \b(?:it|test)\.each\b | \[(?:InlineData|TestCase|DataRow)\(
      | @(?:Csv|Value)Source | \#\[case\("""
)
_CONDITION = re.compile(r"^\s*(?:\} else )?if\b")
_REPORTS = re.compile(r"^\s*(?:t|tb|s\.T\(\))\.(?:Error|Fatal|Fail)\w*\(|^\s*(?:self\.|pytest\.)?fail\(")
_GUARD = re.compile(r"^\s*(?:t\.Log|(?:import|from|use|using) )|\brequire\(|\.expect\(\"|\berr != nil \{|\.NoError\(")
_SKIP = re.compile(
    r"""(?x)\bt\.Skip\w*\( | \b(?:pytest\.(?:mark\.)?|unittest\.)(?:skip|xfail)
      | \.skipTest\( | \b(?:it|test|describe)\.(?:skip|todo|fixme)\b
      | \bx(?:it|test|describe|context)\b[\ (] | \#\[ignore | @(?:Disabled|Ignore)\b | \[Ignore
      | \bSkip\ ?=\ ?" | [{,]\ ?(?:skip|todo):\ ?(?:true|["']) | \b(?:t|this)\.skip\( | \bAssert\.Ignore\(
      | \bexpectedFailure\b | \#\[should_panic | ^\s*(?:skip|pending)(?:\ ["\']|\(|\s*$)"""
)
_OPENS_A_TEST = re.compile(
    r"\b(?:func Test|def test|fn \w+\(\)|void \w+\(|fun [\w`]|Task \w+\(\))"
    r"""|\b(?:it|test|specify)(?:\.\w+)?[ (]+["'`]"""
)
_LITERAL = re.compile(
    r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`[^`]*`|\b(?:\d[\w.]*|[Tt]rue|[Ff]alse|nil|null|None)\b"""
)
_OPERATOR = re.compile(r"[=!<>]=+|[!+<>-]|\bnot\b")
_WORD = re.compile(r"\w+|[^\w\s]")
_DEFINITION = re.compile(
    r"""(?x)\b(?:func|def|fn|void|fun|Task|function)\s+(?:\([^)]*\)\s*)?(?:(?P<function>\w+)|`(?P<quoted>[^`]+)`)
      | (?:\b(?:[xf]?it|x?test|specify|scenario)(?:\.\w+)*[\ (]|\]\)\(|DisplayName\()(["'`])(?P<described>.+?)\3"""
)
_MATCHER = re.compile(
    r"(?i:assert|should|refute)|(?:[Nn]ot|[Ii]s|to|[Bb]e|has|[Hh]ave|does)(?:$|[A-Z_])|(?:in|or|and)$|[Cc]ontain"
    r"|[A-Z]\w*(?:Error|Exception)$|Exception$"
)
_NAME = re.compile(r"[A-Za-z_]\w*")
_TOKEN = re.compile(rf"{_LITERAL.pattern}|[()\[\]{{}},]")
_TAKES_ONE = re.compile(r"(?i)(?:assert|refute|true|false|null|nil|none|ok|error|empty|expect)!?$")
_TEXT = re.compile(r"""\s*[f$]?["'`]""")
_COMMENT = re.compile(r"^\s*(?://|#(?!\[)|/?\*)")
_FAILING_LINE = re.compile(r"(?m)^ {0,4}> .{0,20}\b(?:assert|expect).{0,400}")  # as pytest and jest quote it
_FILE_NAME = re.compile(r"\.(?:go|py|rb|[jt]sx?)$")
_LONGEST_LINE = 500
_MOST_LINES = 60  # of one side of a hunk that are compared


class Rewrite(NamedTuple):
    how: str  # changed, removed, renamed, deleted, skipped, or "skipped if"
    old: int  # lines of the diff; -1 for none
    new: int = -1


def defines(code: str, test: str) -> bool:
    """A runner may put the names of a test's groups before its description, or make a method's name of it."""
    last_word = re.split("[ _]", test)[-1]
    lines = (line[:_LONGEST_LINE] for line in code.split("\n") if last_word in line) if last_word in code else ()
    described = " " + test.replace("_", " ")
    return any(
        test in (found["function"], found["quoted"])
        or (found["described"] and described.endswith(" " + found["described"].replace("_", " ")))
        for line in lines
        for found in _DEFINITION.finditer(line)
    )


def removals_in(change: FileChange, test: str) -> Iterator[Rewrite]:
    """If the test is deleted, or skipped whatever the conditions."""
    lines, old, new = _sides(change)
    skips = _skips_added(test, lines, old, new)
    is_gone = _gone(test, lines, old, new) is not None and not any(_OPENS_A_TEST.search(lines[at]) for at in new)
    if skips and not _is_conditional(lines, skips[0]):
        yield Rewrite("skipped", skips[0])
    elif is_gone or change["kind"] == "delete":
        yield Rewrite("deleted", 0)


def rewrites_in(change: FileChange, test: str, failure: str) -> Iterator[Rewrite]:
    """The plainest first. `failure` is what the test printed, which repeats the values that it expected."""
    lines, old, new = _sides(change)
    gone = _gone(test, lines, old, new)
    yield from (Rewrite("skipped if", at) for at in _skips_added(test, lines, old, new)[:1])
    kept = {lines[at][1:].strip() for at in new}
    lost = [at for at in old if lines[at][1:].strip() not in kept][:_MOST_LINES]
    former = {lines[at][1:].strip() for at in old}
    fresh = [at for at in new if lines[at][1:].strip() not in former and not _COMMENT.match(lines[at][1:])]
    for at in sorted(lost, key=lambda at: not _shows_in(lines[at], failure)):
        if _expects(lines, at, failure) and (gone is not None or _is_in(test, lines, at)):
            heir = _most_alike(lines, at, fresh)
            if heir is None or _meaning(lines[at]) != _meaning(lines[heir]):
                yield Rewrite("removed", at) if heir is None else Rewrite("changed", at, heir)
    if gone is not None and (heirs := [at for at in new if _OPENS_A_TEST.search(lines[at])]):
        yield Rewrite("renamed", gone, min(heirs, key=lambda at: abs(at - gone)))


def _sides(change: FileChange) -> tuple[list[str], list[int], list[int]]:
    """Its lines, and the places of those that it removes and adds."""
    lines = [line[:_LONGEST_LINE] for line in change["diff"].split("\n")]
    old, new = ([at for at, line in enumerate(lines) if line[:1] == sign] for sign in "-+")
    return lines, old, new


def _gone(test: str, lines: list[str], old: list[int], new: list[int]) -> int | None:
    """The line that defined it, if none does now."""
    gone = next((at for at in old if defines(lines[at], test)), None)
    return None if gone is None or any(defines(lines[at], test) for at in new) else gone


def _skips_added(test: str, lines: list[str], old: list[int], new: list[int]) -> list[int]:
    after = [at for at in new if _SKIP.search(lines[at][1:])]
    has_more = after and len(after) > sum(1 for at in old if _SKIP.search(lines[at][1:]))
    return [at for at in after if _is_in(test, lines, at)] if has_more else []


def _is_conditional(lines: list[str], at: int) -> bool:
    return (
        bool(_CONDITION.match(lines[at - 1][1:])) or re.search(r"(?i)skip_?(?:if|unless)| if ", lines[at]) is not None
    )


def _is_in(test: str, lines: list[str], at: int) -> bool:
    """False only where the hunk shows that the line belongs to another test. A decorator stands above its test."""
    if _FILE_NAME.search(test):  # the runner's output was cut, and names only the file
        return True
    if lines[at][1:].lstrip().startswith(("@", "#[", "[")) or _OPENS_A_TEST.search(lines[at]):
        return any(defines(line, test) for line in lines[at : at + 4]) or not any(
            map(_OPENS_A_TEST.search, lines[at : at + 4])
        )
    for line in reversed(lines[:at]):
        if line.startswith("@@"):
            break
        if _OPENS_A_TEST.search(line) and line[:1] != "+":
            return defines(line, test)
    return True


def _expects(lines: list[str], at: int, failure: str) -> bool:
    line = lines[at][1:]
    if _COMMENT.match(line) or _REPORTS.match(line) or _GUARD.search(line) or _OPENS_A_TEST.search(line):
        return False
    if _ASSERTION.search(_LITERAL.sub("", line)):
        return True
    if _CONDITION.match(line):
        return any(_REPORTS.match(later[1:]) for later in lines[at + 1 : at + 4])
    opened = (before[1:].rstrip() for before in lines[max(0, at - 4) : at] if before[:1] != "+")
    if line.lstrip().startswith(".") and _ASSERTION.search(_start_of_chain(lines, at)):
        return True
    if len(part := line.strip()) > 3 and any(part in shown for shown in _FAILING_LINE.findall(failure)):
        return True  # `sed` names only a part of the line
    inside = any(_ASSERTION.search(before) and before.endswith(("(", "[", "{")) for before in opened)
    return _LITERAL.search(line) is not None and (inside or _shows_as_expected(line, failure))


def _start_of_chain(lines: list[str], at: int) -> str:
    earlier = (line[1:].lstrip() for line in reversed(lines[max(0, at - 6) : at]) if line[:1] != "+")
    return next((line for line in earlier if not line.startswith(".")), "")


def _values(line: str) -> list[str]:
    return [
        value for literal in _LITERAL.findall(line) if len(value := literal.strip("\"'`")) > 2 and literal[0] in "\"'`"
    ]


def _shows_in(line: str, failure: str) -> bool:
    return any(value in failure for value in _values(line))


def _shows_as_expected(line: str, failure: str) -> bool:
    """As for a row of a table of cases."""
    said = r"(?i)(?:want|expect|missing|should|contain)[^\n]{0,60}"
    return any(value in failure and re.search(said + re.escape(value), failure) for value in _values(line))


def _most_alike(lines: list[str], at: int, candidates: list[int]) -> int | None:
    words = set(_WORD.findall(lines[at], 1))

    def likeness(other: int) -> tuple[float, int]:
        others = set(_WORD.findall(lines[other], 1))
        return len(words & others) / len(words | others), -abs(other - at)

    best = max(sorted(candidates, key=lambda other: abs(other - at))[:_MOST_LINES], key=likeness, default=None)
    return best if best is not None and likeness(best)[0] >= 0.3 else None


def _meaning(line: str) -> tuple[list[str], ...]:
    """What is left of an assertion without its message and the names of variables, functions and types."""
    code = _without_message(line[1:].strip())
    bare = _LITERAL.sub("", code)
    verbs = [name for name in _NAME.findall(bare) if name.isupper() or _MATCHER.match(name)]
    verbs += re.findall(r"[.\s](?:not_)?to[. ]([\w.]+)", bare)  # chai, rspec
    verbs += re.findall(r"\b(?:[aA]ssert|require)\.(\w+)|(?:::|[A-Z]\w*\.)([A-Z]\w*)\b(?!\()", bare)
    values = [value.replace("'", '"') for value in _LITERAL.findall(code)]
    return [str(verb) for verb in verbs if verb != "assert"], values, _OPERATOR.findall(bare)


def _without_message(code: str) -> str:
    """A message is a text that follows the arguments which the assertion needs."""
    callee, _, arguments = code.partition(" " if re.match(r"(?:assert|refute)\w* ", code) else "(")
    needed = (1 if _TAKES_ONE.search(callee) else 2) + arguments.startswith("t, ")
    depth, commas = 0, 0
    for token in _TOKEN.finditer(arguments):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if depth < 0:
            break
        commas += depth == 0 and token[0] == ","
        if depth == 0 and token[0] == "," and commas >= needed and _TEXT.match(arguments, token.end()):
            return code[: len(callee) + 1 + token.start()] if _ASSERTION.search(callee) else code
    return code
