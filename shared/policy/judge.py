"""Gives a call its verdict."""

from functools import lru_cache, partial
from typing import Any

import re2
from msgspec.structs import replace

from sentinel.shared.policy.inquiry import Finding, Inquiry
from sentinel.shared.policy.masking import mask
from sentinel.shared.policy.model import DEFAULT_VERDICTS, Call, Category, Judgement, Place, Rules, Tool, Verdict
from sentinel.shared.policy.paths.access import Position
from sentinel.shared.policy.programs.table import programs
from sentinel.shared.policy.script.scope import Input, Scope
from sentinel.shared.policy.script.walker import Walker
from sentinel.shared.policy.tools import examine_tool
from sentinel.shared.policy.values import shown
from sentinel.shared.shell.parser import parse

_NEVER_ALLOWED = (Category.GUARD, Category.OPAQUE)
_MAX_EVIDENCE = 4000

# Among parts with the same verdict, the one that says most about the call comes first.
_PRECEDENCE = (
    *(Category.DANGEROUS, Category.FORCE_PUSH, Category.RESET, Category.GUARD, Category.SECRETS, Category.DEPLOY),
    *(Category.PUSH, Category.DELETE, Category.SYSTEM, Category.INSTALL, Category.DOWNLOAD, Category.OPAQUE),
    *(Category.OUTSIDE, Category.UNKNOWN, Category.NETWORK),
    *(Category.BUILD, Category.COMMIT, Category.GIT, Category.EDIT, Category.READ),
)


def judge(call: Call, place: Place, rules: Rules) -> Judgement:
    """The judgement of the call's strictest part. Never raises."""
    parts = findings(call, place, rules)
    deciding = min(parts, key=lambda part: (-part.verdict.strictness, _PRECEDENCE.index(part.category)))
    return replace(deciding, heavy=any(part.heavy for part in parts))


def findings(call: Call, place: Place, rules: Rules) -> list[Judgement]:
    """A judgement for each part of the call, in the order met; at least one. Never raises."""
    inquiry = Inquiry(place)
    # Separately, so that a crash in one does not lose a refusal by the other.
    for examine in (partial(_match_danger_patterns, rules.danger_patterns), _examine):
        try:
            examine(call, inquiry)
        except Exception as error:
            inquiry.report(Category.OPAQUE, "policy.crashed", type(error).__name__)
    found = dict.fromkeys(inquiry.findings) or [Finding(Category.READ, "shell.no_program", call.text)]
    return [_judgement(finding, rules) for finding in found]


def warm_up() -> None:
    """Loads the grammar, the tables and the masking patterns, so that forked processes share them."""
    parse("true")
    programs()
    mask("")


def _examine(call: Call, inquiry: Inquiry) -> None:
    if call.tool is Tool.SHELL:
        Walker(inquiry).run_script(call.text, Scope(Position.of(inquiry.place)), Input())
    else:
        examine_tool(call, inquiry)


def _judgement(finding: Finding, rules: Rules) -> Judgement:
    category = finding.category
    verdict = rules.permissions.get(category, DEFAULT_VERDICTS[category])
    if category in _NEVER_ALLOWED and verdict is not Verdict.DENY:
        verdict = Verdict.ASK
    evidence = shown(finding.evidence[:_MAX_EVIDENCE])
    return Judgement(verdict=verdict, category=category, rule=finding.rule, evidence=evidence, heavy=finding.heavy)


@lru_cache(maxsize=1024)
def _compiled(pattern: str) -> Any:
    options = re2.Options()
    options.log_errors = False
    return re2.compile(pattern.encode(), options)


def _match_danger_patterns(patterns: tuple[str, ...], call: Call, inquiry: Inquiry) -> None:
    for pattern in patterns:
        for text in (call.text, *call.paths):
            if match := _compiled(pattern).search(text.encode(errors="replace")):
                inquiry.report(Category.DANGEROUS, "danger_pattern", match.group().decode(errors="replace"))
