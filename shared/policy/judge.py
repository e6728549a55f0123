"""Gives a call its verdict."""

from collections.abc import Callable
from functools import partial

from msgspec.structs import replace

from sentinel.shared.policy.inquiry import Finding, Inquiry
from sentinel.shared.policy.masking import mask
from sentinel.shared.policy.model import (
    DEFAULT_VERDICTS,
    PRECEDENCE,
    Call,
    Category,
    Judgement,
    Place,
    Rules,
    Tool,
    Verdict,
)
from sentinel.shared.policy.paths.access import Position
from sentinel.shared.policy.programs.table import programs
from sentinel.shared.policy.rules import ruling
from sentinel.shared.policy.rules.matching import compiled
from sentinel.shared.policy.rules.trail import Trail
from sentinel.shared.policy.script.scope import Input, Scope
from sentinel.shared.policy.script.walker import Walker
from sentinel.shared.policy.tools import examine_tool
from sentinel.shared.policy.values import shown
from sentinel.shared.shell.parser import parse

_MAX_EVIDENCE = 4000


def judge(call: Call, place: Place, rules: Rules) -> Judgement:
    """The judgement of the call's strictest part. Never raises."""
    parts = findings(call, place, rules)
    deciding = min(parts, key=lambda part: (-part.verdict.strictness, PRECEDENCE.index(part.category)))
    return replace(deciding, heavy=any(part.heavy for part in parts))


def findings(call: Call, place: Place, rules: Rules) -> list[Judgement]:
    """A judgement for each part of the call, in the order met; at least one. Never raises."""
    if rules.allow or rules.ask or rules.deny or rules.also_approve:
        parts = _with_rules(call, place, rules)
    else:
        inquiry = Inquiry(place)
        _inquire(call, inquiry, rules, partial(_examine, inquiry))
        parts = [_judgement(rules, finding) for finding in dict.fromkeys(inquiry.findings)]
    return _despite_fault(parts, rules.fault) if rules.fault else parts


def trace(call: Call, place: Place, rules: Rules) -> Trail:
    """The call's findings, each with the program or path that it is about. Never raises."""
    trail = Trail(place)
    _inquire(call, trail, rules, trail.examine)
    return trail


def warm_up() -> None:
    """Loads the grammar, the tables and the masking patterns, so that forked processes share them."""
    parse("true")
    programs()
    mask("")


def _inquire(call: Call, inquiry: Inquiry, rules: Rules, examine: Callable[[Call], None]) -> None:
    # Separately, so that a crash in one does not lose a refusal by the other.
    for step in (partial(_match_danger_patterns, rules.danger_patterns, inquiry), examine):
        try:
            step(call)
        except Exception as error:
            inquiry.report(Category.OPAQUE, "policy.crashed", type(error).__name__)
    if not inquiry.findings:
        inquiry.report(Category.READ, "shell.no_program", call.text)


def _with_rules(call: Call, place: Place, rules: Rules) -> list[Judgement]:
    trail, judged = trace(call, place, rules), partial(_judgement, rules)
    parts = []
    for step in (ruling.held, ruling.lifted):
        try:
            parts += step(call, trail, rules, judged)
        except Exception as error:
            parts += map(judged, [*trail.findings, Finding(Category.OPAQUE, "policy.crashed", type(error).__name__)])
    return list(dict.fromkeys(parts))


def _despite_fault(parts: list[Judgement], fault: str) -> list[Judgement]:
    """Refusals hold, those of the defaults too, and all else asks."""
    asks = Judgement(verdict=Verdict.ASK, category=Category.GUARD, rule="settings.unreadable", evidence=fault)
    floors = ((part, max(Verdict.ASK, DEFAULT_VERDICTS[part.category], key=_strictness)) for part in parts)
    return [asks, *(replace(part, verdict=max(part.verdict, floor, key=_strictness)) for part, floor in floors)]


def _strictness(verdict: Verdict) -> int:
    return verdict.strictness


def _examine(inquiry: Inquiry, call: Call) -> None:
    if call.tool is Tool.SHELL:
        Walker(inquiry).run_script(call.text, Scope(Position.of(inquiry.place)), Input())
    else:
        examine_tool(call, inquiry)


def _judgement(rules: Rules, finding: Finding) -> Judgement:
    category, verdict = finding.category, rules.verdict(finding.category)
    evidence = shown(finding.evidence[:_MAX_EVIDENCE])
    return Judgement(verdict=verdict, category=category, rule=finding.rule, evidence=evidence, heavy=finding.heavy)


def _match_danger_patterns(patterns: tuple[str, ...], inquiry: Inquiry, call: Call) -> None:
    for pattern in patterns:
        for text in (call.text, *call.paths):
            if match := compiled(pattern).search(text.encode(errors="replace")):
                inquiry.report(Category.DANGEROUS, "danger_pattern", match.group().decode(errors="replace"))
