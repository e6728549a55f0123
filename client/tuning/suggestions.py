"""Works out which allow rules would have saved the person the most questions."""

import hashlib
import os
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from itertools import takewhile

from msgspec import Struct
from msgspec.structs import replace

from sentinel.client.tuning.calls import Bench, PastCall
from sentinel.client.tuning.rules import Proposal, covering, doubt_about
from sentinel.shared.errors import SentinelError
from sentinel.shared.policy.judge import judge, trace
from sentinel.shared.policy.model import Category, Rule, Verdict
from sentinel.shared.policy.place import is_within
from sentinel.shared.policy.programs.table import find_program
from sentinel.shared.policy.rules.allowing import Allowance
from sentinel.shared.policy.rules.trail import Traced
from sentinel.shared.protocol.requests import Answer, Decision

Proposals = tuple[Proposal, ...]

MIN_VARIANTS = 3
"""How many different commands must begin alike before their beginning is offered as a rule."""
_ONLY_EXACTLY = (Category.DELETE, Category.PUSH, Category.DEPLOY, Category.SECRETS, Category.SYSTEM)


class Suggestion(Struct, frozen=True):
    proposals: Proposals
    saves: int
    """The questions that the person answered with yes, and that these rules would have answered."""

    @property
    def id(self) -> str:
        """Unlike a position in the list, it cannot come to mean other rules as the log grows."""
        return hashlib.sha256(repr(self.proposals).encode()).hexdigest()[:6]


def suggest(decisions: Iterable[Decision], bench: Bench) -> list[Suggestion]:
    """Those that save the most first."""
    approved: Counter[PastCall] = Counter()
    refused: set[PastCall] = set()
    for decision in decisions:
        if decision.answer is Answer.NO:
            refused.add(PastCall.of(decision))
        elif decision.answer is Answer.YES and not doubt_about(decision):
            approved[PastCall.of(decision)] += 1

    needing: defaultdict[Proposals, list[PastCall]] = defaultdict(list)
    for past in approved:
        with suppress(SentinelError):
            needing[tuple(covering(past, bench))].append(past)
    needing |= _beginnings(needing, bench)
    containing = defaultdict(list)
    for proposals in needing:
        containing[proposals[0]].append(proposals)

    refusals = [_Refusal(past, bench) for past in refused]
    suggestions = []
    for proposals in needing:
        if not any(refusal.is_touched_by(proposals) for refusal in refusals):
            parts = (part for first in proposals for part in containing[first] if set(part) <= set(proposals))
            saved = {past for part in parts for past in needing[part] if _approves(proposals, past, bench)}
            suggestions += [Suggestion(proposals, sum(approved[past] for past in saved))] if saved else []
    return sorted(suggestions, key=lambda suggestion: (-suggestion.saves, len(suggestion.proposals)))


def _approves(proposals: Proposals, past: PastCall, bench: Bench) -> bool:
    rules = bench.rules(past)
    widened = replace(rules, allow=(*rules.allow, *(proposal.rule for proposal in proposals)))
    return judge(past.call, bench.place(past), widened).verdict is Verdict.ALLOW


def _beginnings(needing: dict[Proposals, list[PastCall]], bench: Bench) -> dict[Proposals, list[PastCall]]:
    """Prefix rules, each of the words that several approved commands share, where any further word is harmless."""
    families: defaultdict[tuple[str, ...], list[Proposals]] = defaultdict(list)
    for proposals, calls in needing.items():
        first = proposals[0]
        if len(proposals) == 1 and first.rule.exact and bench.judge(calls[0]).category not in _ONLY_EXACTLY:
            families[first.project, *shlex.split(first.rule.exact)[:2]].append(proposals)
    found: dict[Proposals, list[PastCall]] = {}
    for (project, *_), members in families.items():
        columns = zip(*(shlex.split(member[0].rule.exact) for member in members), strict=False)
        shared = [column[0] for column in takewhile(lambda column: len(set(column)) == 1, columns)]
        entry = find_program(os.path.basename(shared[0]))
        # `python -c` would approve any code at all.
        runs_code = entry is not None and "code" in entry.roles.values()
        if len(members) >= MIN_VARIANTS and not runs_code:
            proposals = (Proposal(Rule(command=shlex.join(shared)), project),)
            found[proposals] = [past for member in members for past in needing[member]]
    return found


class _Refusal:
    """A call that the person refused. Which part they minded is not known, so no rule may lift any."""

    def __init__(self, past: PastCall, bench: Bench) -> None:
        self._project = past.project
        rules = bench.rules(past)
        trail = trace(past.call, replace(bench.place(past), cwd_confirmed=True), rules)
        self._allowance = Allowance(past.call, trail)
        self._findings: list[Traced] = [each for each in trail.traced if rules.verdict(each.category) != Verdict.ALLOW]

    def is_touched_by(self, proposals: Proposals) -> bool:
        rules = [each.rule for each in proposals if self._project and is_within(self._project, each.project)]
        return any(self._allowance.covering(rules, finding) for finding in self._findings)
