"""A report in Markdown, for a pull request or an issue. Trace text never becomes HTML, an image or our own layout."""

import re
from collections.abc import Iterable, Iterator

from markdown_it import MarkdownIt

from viewer.brief.lines import BriefSection, Line
from viewer.display import OUTCOME_GLYPHS
from viewer.export.report import Comment, Report, Step
from viewer.export.selection import Selection
from viewer.model import EventKind

_PUNCTUATION = re.compile(r"[\\`*\[\]<>&|~#!]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])")
_OPENS_A_BLOCK = re.compile(r"^(\d*)((?<=\d)[.)]|(?<!\d)[-+=])")
_LONGEST_DETAIL = 3000  # Markdown cannot fold it away
_parse = MarkdownIt("commonmark").enable("table").parse


def markdown(selection: Selection) -> str:
    return "\n\n".join(_blocks(Report(selection))) + "\n"


def _blocks(report: Report) -> Iterator[str]:
    yield f"# {plain(report.title)}"
    facts = ([("Status", str(report.status))] if report.status else []) + report.facts()
    yield "\n".join(f"- **{name}:** {plain(value)}" for name, value in facts)
    if brief := report.brief():
        yield "## Brief"
        yield brief_markdown(brief)
    if report.comments:
        yield "## Review"
        yield from map(_comment, report.comments)
    if files := report.files():
        yield "## Changed files"
        yield "\n".join(f"- {_code(path)} {added} {removed}".rstrip() for path, added, removed in files)
    yield "## History"
    for step in report.steps(_LONGEST_DETAIL):
        yield _quoted("\n\n".join(_step(step)), step.depth)


def brief_markdown(sections: Iterable[BriefSection]) -> str:
    """One list, in which a section of several lines has a list of its own."""
    items = []
    for section in sections:
        lines = brief_items(section)
        content = "".join(f"\n  - {line}" for line in lines) if len(lines) > 1 else f" {lines[0]}"
        items.append(f"- **{section.title}:**{content}")
    return "\n".join(items)


def brief_items(section: BriefSection) -> list[str]:
    return [*map(_brief_line, section.lines), *[f"and {section.left_out:,} more"] * bool(section.left_out)]


def _brief_line(line: Line) -> str:
    text = _code(line.text) if line.is_code else _OPENS_A_BLOCK.sub(r"\1\\\2", plain(line.text))
    note = line.note and f"({plain(line.note)})"
    return " ".join(filter(None, (line.glyph, line.label and f"{line.label}{':' * bool(text)}", text, note)))


def _step(step: Step) -> Iterator[str]:
    if step.outcome:
        words = [f"{OUTCOME_GLYPHS[step.outcome]} **{plain(step.label)}** {_code(step.text)}".rstrip()]
        yield " · ".join(words + [plain(remark) for remark in step.remarks])
        for detail in step.details:
            yield f"{plain(detail.label)}:\n{_fenced(detail.text, detail.language)}"
        if step.words:
            yield from (f"### {step.words[0]}", _prose(step.words[1]))
    else:
        yield (
            f"### {plain(step.label)}" if step.kind == EventKind.USER and not step.depth else f"**{plain(step.label)}**"
        )
        yield _fenced(step.text) if step.kind == EventKind.CONTEXT else _prose(step.text)


def _comment(comment: Comment) -> str:
    lines = [f"**{plain(comment.byline)}**" + (f" on {_code(comment.quote)}" if comment.quote else "")]
    return _quoted("\n\n".join(lines + [_prose(comment.text)] * bool(comment.text)), comment.is_reply)


def _prose(text: str) -> str:
    """Kept as Markdown, inside a quote that it cannot leave, unless some of it would be taken for HTML or an image."""
    quoted = _quoted(text, 1)
    if "<" in text or "![" in text or "]:" in text:
        tokens = (token for block in _parse(quoted) for token in (block, *(block.children or ())))
        if "]:" in text or any(token.type in ("html_block", "html_inline", "image") for token in tokens):
            return _fenced(text)
    return quoted


def _quoted(text: str, depth: int) -> str:
    return "\n".join("> " * depth + line for line in text.split("\n"))


def plain(text: str) -> str:
    return _PUNCTUATION.sub(r"\\\g<0>", text)


def _code(text: str) -> str:
    ticks, gap = _ticks(text, 1), " " * ("`" in text)
    return f"{ticks}{gap}{text}{gap}{ticks}" if text else ""


def _fenced(text: str, language: str = "") -> str:
    return f"{_ticks(text, 3)}{language}\n{text}\n{_ticks(text, 3)}"


def _ticks(text: str, fewest: int) -> str:
    return "`" * max([fewest, *(len(run) + 1 for run in re.findall("`" * fewest + "+", text))])
