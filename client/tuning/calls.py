"""Calls on record, in a form that can be judged again."""

import os
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from msgspec import Struct

from sentinel.shared.policy.judge import judge
from sentinel.shared.policy.model import Call, Judgement, Place, Rules, Tool, Verdict
from sentinel.shared.policy.place import locate
from sentinel.shared.protocol.requests import Decision, Entry
from sentinel.shared.settings.model import Settings
from sentinel.shared.settings.scopes import resolve

_FILE_TOOLS = (Tool.READ, Tool.EDIT, Tool.DELETE)


class PastCall(Struct, frozen=True):
    """All that a verdict depends on, so that equal ones are judged once."""

    call: Call
    cwd: str | None
    project: str | None
    session: str | None

    @classmethod
    def of(cls, entry: Entry, session: str | None = None) -> "PastCall":
        call = Call(entry.tool, "" if entry.tool in _FILE_TOOLS else entry.command, entry.paths)
        return cls(call, entry.cwd, entry.project, entry.session if isinstance(entry, Decision) else session)

    @property
    def text(self) -> str:
        return self.call.text or f"{self.call.tool} {' '.join(self.call.paths)}"


def was_the_policys(entry: Entry) -> bool:
    """Not so where the agent's own rules, or an unclear screen, decided."""
    return not entry.rule.startswith(("agent.", "screen."))


class Bench:
    """Judges past calls under one set of settings."""

    def __init__(self, settings: Settings, now: float) -> None:
        self._resolve = lru_cache(1024)(
            lambda project, session: resolve(settings, project=project, session=session, now=now)
        )
        self._locate = lru_cache(1024)(locate)

    def rules(self, past: PastCall) -> Rules:
        return self._resolve(past.project, past.session).rules

    def place(self, past: PastCall) -> Place:
        start = past.project or os.path.expanduser("~")
        return self._locate(past.cwd or start, started_in=start, cwd_confirmed=past.cwd is not None)

    def judge(self, past: PastCall) -> Judgement:
        return judge(past.call, self.place(past), self.rules(past))


class Change(Struct, frozen=True):
    past: PastCall
    times: int
    before: Verdict
    after: Judgement


class Replay(Struct, frozen=True):
    judged: int
    skipped: int
    changes: list[Change]
    """The most frequent first."""


def replay(decisions: Iterable[Decision], bench: Bench) -> Replay:
    judge_once = lru_cache(1 << 16)(bench.judge)
    judged = skipped = 0
    changed: Counter[tuple[PastCall, Verdict, Judgement]] = Counter()
    for decision in decisions:
        if not (decision.exact and was_the_policys(decision)):
            skipped += 1
            continue
        judged += 1
        past = PastCall.of(decision)
        if (after := judge_once(past)).verdict is not decision.verdict:
            changed[past, decision.verdict, after] += 1
    changes = [Change(past, times, before, after) for (past, before, after), times in changed.most_common()]
    return Replay(judged, skipped, changes)
