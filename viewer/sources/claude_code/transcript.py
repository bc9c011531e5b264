"""The rows of a transcript: which thread each belongs to, and what it says."""

from collections.abc import Callable
from pathlib import Path

import orjson

from viewer.model import Call, JsonObject, Record, Role, Setup, Status, Thread, Unknown
from viewer.sources.claude_code import attachments
from viewer.sources.claude_code.conversation import Conversation
from viewer.sources.claude_code.messages import MessageParser, injection_label, key_of
from viewer.sources.claude_code.notices import read_system
from viewer.sources.claude_code.origins import Origins
from viewer.sources.claude_code.requests import Requests
from viewer.sources.claude_code.titles import Titles
from viewer.sources.content import as_object, as_text, as_time, digest, text_of

_BOOKKEEPING = frozenset(
    {"last-prompt", "mode", "agent-name", "agent-color", "agent-setting", "tag", "pr-link", "bridge-session"}
    | {"file-history-delta", "attribution-snapshot", "content-replacement", "worktree-state", "cost-state"}
    | {"api-request-blob", "api-request-route", "atis-latch", "tools-used", "declined-call"}
)
_ATTACHES_QUEUED_PROMPTS = (2, 1, 100)


class TranscriptParser(MessageParser):
    def __init__(self, path: Path, state: JsonObject) -> None:
        super().__init__(path, state)
        self._origins, self._requests, self._titles = Origins(path, state), Requests(state), Titles(path, state)
        self._current: Conversation | None = None  # the next row's too, if its surroundings are the same
        self._surroundings: tuple[object, ...] = ()

    def read(self, row: JsonObject) -> list[Record]:
        self.out = []
        kind = as_text(row.get("type"))
        if handler := _CONVERSATION_ROWS.get(kind):
            talk = self._enter(row)
            handler(self, talk, row)
            if self._titles.awaited and key_of(row) in self._titles.awaited:
                self.out += self._titles.leaf_found(talk.session, key_of(row))
        elif kind == "progress":
            self._read_progress(row)
        elif kind in _BOOKKEEPING:
            pass
        elif kind == "ai-title" or kind == "custom-title":
            self.out += self._titles.read(self._origins.session_of(row), row)
        elif kind == "summary":
            self.out += self._titles.read_summary(self.state.get("session"), row)
        elif not self.talks and kind in ("file-history-snapshot", "queue-operation", "permission-mode"):
            self._origins.read_preamble(row)
        elif handler := _SIDE_ROWS.get(kind):
            handler(self, self._talk_of(row), row)
        elif kind != "file-history-snapshot":
            self.out.append(Unknown(kind or "(no type)"))
        return self.out

    def pause(self) -> list[Record]:
        self._current = None
        return super().pause()

    def _talk_of(self, row: JsonObject) -> Conversation:
        state, origins = self.state, self._origins
        state["at"] = at = as_time(row.get("timestamp"), 0) or state.get("at") or origins.file_time()
        session = origins.session_of(row)
        agent = origins.sub_agent_of(row) if row.get("isSidechain") or "agentId" in row else origins.file_agent
        return self.talk(session, agent, at)

    def _enter(self, row: JsonObject) -> Conversation:
        """Take in what every row of the conversation says about its surroundings."""
        get, talk = row.get, self._current
        surroundings = (
            get("sessionId"),
            get("agentId"),
            get("isSidechain"),
            get("cwd"),
            get("gitBranch"),
            get("version"),
        )
        if talk and surroundings == self._surroundings:
            self.state["at"] = talk.at = as_time(get("timestamp"), self.state["at"])
            return talk
        talk = self._talk_of(row)
        if not talk.has_begun:
            self.out += self._origins.begin(talk, row)
        is_settled = talk.has_begun and ("agentId" in row or not talk.is_sub_agent)
        self._current, self._surroundings = talk if is_settled else None, surroundings
        cwd, branch, version = surroundings[3:]
        if (cwd != talk.cwd and cwd) or (branch != talk.branch and branch):
            talk.cwd, talk.branch = as_text(cwd) or talk.cwd, as_text(branch) or talk.branch
            self.out.append(Thread(talk.id, cwd=talk.cwd, branch=talk.branch))
        if version != talk.version and version:
            talk.version = str(version)
            self.out.append(Setup(talk.id, talk.at, agent_version=talk.version))
        return talk

    def _read_progress(self, row: JsonObject) -> None:
        data = as_object(row.get("data"))
        kind = data.get("type")
        if kind == "agent_progress" or kind == "skill_progress":
            self._read_echo(self._enter(row), as_text(row.get("parentToolUseID")), data)
        elif kind == "bash_progress" and (talk := self._enter(row)).open_calls:
            talk.set_status(Status.RUNNING)  # a long command is not a silent one

    def _read_echo(self, parent: Conversation, call: str, data: JsonObject) -> None:
        """A sub-agent's row, repeated in its parent's file. It gets the thread and keys that its own file gives it."""
        row = as_object(data.get("message"))
        agent = as_text(data.get("agentId")) or call or "unknown"
        talk = self.talk(parent.session, agent, as_time(row.get("timestamp"), parent.at))
        if not talk.has_begun:
            self.adopt(talk, parent, call)
        if row.get("type") == "assistant":
            self.read_assistant(talk, row)
        elif row.get("type") == "user":
            self.read_user(talk, row)

    def _read_attachment(self, talk: Conversation, row: JsonObject) -> None:
        attachment = as_object(row.get("attachment"))
        kind = as_text(attachment.get("type"))
        if kind == "queued_command":
            prompt = attachment.get("prompt")
            texts = [text_of(part) for part in prompt] if isinstance(prompt, list) else [text_of(prompt)]
            typed = attachment.get("commandMode", "prompt") == "prompt" and not injection_label(attachment)
            self.read_prompt(talk, key_of(row), texts, None if typed else "queued")
        elif kind == "deferred_tools_delta":
            self._requests.note_deferred_tools(attachment)
        elif attachment.get("hookEvent") == "PreToolUse" and kind != "hook_additional_context":
            self._read_guard(talk, kind, attachment)
        elif attachments.is_known(kind):
            for number, (label, text) in enumerate(attachments.shown_text(kind, attachment)):
                self.out.append(talk.message(f"{key_of(row)}:{number}", Role.CONTEXT, text, label))
        else:
            self.out.append(Unknown(f"attachment/{kind}"))

    def _read_guard(self, talk: Conversation, kind: str, hook: JsonObject) -> None:
        """What a hook did to a call before it ran."""
        key, printed = talk.keys.meant_by(as_text(hook.get("toolUseID"))), as_text(hook.get("stdout"))
        if kind == "hook_blocking_error" and key in talk.open_calls:
            talk.open_calls[key]["hook_blocked"] = True
        elif '"updatedInput"' in printed and key:
            try:
                rewritten = orjson.loads(printed)["hookSpecificOutput"]["updatedInput"]
            except (ValueError, KeyError, TypeError):
                return
            self.out.append(Call(talk.id, key, talk.at, executed_args=rewritten))

    def _read_call_start(self, talk: Conversation, row: JsonObject) -> None:
        if opened := talk.open_calls.get(talk.keys.meant_by(as_text(row.get("toolUseId")))):
            opened["started_at"] = talk.at

    def _read_mode(self, talk: Conversation, row: JsonObject) -> None:
        talk.change_setting("permission_mode", as_text(row.get("permissionMode")) or None, self.out)

    def _read_queue(self, talk: Conversation, row: JsonObject) -> None:
        """In older versions, the queue is the only record of a prompt that was typed while the agent worked."""
        if talk.version_numbers >= _ATTACHES_QUEUED_PROMPTS:
            return
        queue, operation = self.state.setdefault("queue", []), row.get("operation")
        if operation == "enqueue":
            queue.append(text_of(row.get("content")))
        elif operation == "popAll":
            queue.clear()
        elif queue and (text := queue.pop(0)) and operation == "remove" and not text.startswith("{"):
            self.read_prompt(talk, digest(row), [text])


_Handler = Callable[[TranscriptParser, Conversation, JsonObject], None]
_CONVERSATION_ROWS: dict[str, _Handler] = {
    "assistant": TranscriptParser.read_assistant,
    "user": TranscriptParser.read_user,
    "attachment": TranscriptParser._read_attachment,
    "system": read_system,
}
_SIDE_ROWS: dict[str, _Handler] = {
    "call-started": TranscriptParser._read_call_start,
    "api-request": lambda parser, talk, row: parser._requests.read_request(talk, row, parser.out),
    "api-request-shape": lambda parser, talk, row: parser._requests.read_shape(talk, row, parser.out),
    "permission-mode": TranscriptParser._read_mode,
    "queue-operation": TranscriptParser._read_queue,
}
