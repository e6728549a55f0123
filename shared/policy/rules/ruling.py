"""Combines the policy's findings with the person's rules."""

from collections.abc import Callable

from msgspec.structs import replace

from sentinel.shared.policy.inquiry import Finding
from sentinel.shared.policy.masking import mask
from sentinel.shared.policy.model import PRECEDENCE, Call, Category, Judgement, Rule, Rules, Verdict
from sentinel.shared.policy.rules import holding
from sentinel.shared.policy.rules.allowing import Allowance
from sentinel.shared.policy.rules.leeway import leeway_for
from sentinel.shared.policy.rules.trail import Traced, Trail

Judge = Callable[[Finding], Judgement]
"""Gives a finding the verdict of its category."""


def held(call: Call, trail: Trail, rules: Rules, judged: Judge) -> list[Judgement]:
    """A judgement for each ask or deny rule that matches. A deny rule that only may match asks."""
    judgements = []
    for verdict, listed in ((Verdict.DENY, rules.deny), (Verdict.ASK, rules.ask)):
        for rule in listed:
            if match := max(holding.matches(rule, call, trail), key=lambda match: match.is_certain, default=None):
                categories = (match.run and match.run.categories) or [finding.category for finding in trail.findings]
                category = min(categories, key=PRECEDENCE.index, default=Category.READ)
                judgement = judged(Finding(category, _name(verdict, rule), match.evidence))
                judgements.append(replace(judgement, verdict=verdict if match.is_certain else Verdict.ASK))
    return judgements


def lifted(call: Call, trail: Trail, rules: Rules, judged: Judge) -> list[Judgement]:
    """A judgement for each finding, which is `allow` where the person has said so."""
    allowance, judgements = Allowance(call, trail), []
    for finding in dict.fromkeys(trail.traced):
        judgement = judged(finding)
        if judgement.verdict is not Verdict.ALLOW and (name := _lifted_by(finding, allowance, rules)):
            judgement = replace(judgement, verdict=Verdict.ALLOW, rule=name)
        judgements.append(judgement)
    return judgements


def _lifted_by(finding: Traced, allowance: Allowance, rules: Rules) -> str | None:
    chosen = rules.permissions.get(finding.category)
    # Otherwise a wide scope's allow rule would undo a narrow scope's denial.
    if chosen is Verdict.DENY:
        return None
    if rule := allowance.covering(rules.allow, finding):
        return _name(Verdict.ALLOW, rule)
    if rules.also_approve and chosen is None and (leeway := leeway_for(finding, allowance)) in rules.also_approve:
        return f"also_approve.{leeway}"
    return None


def _name(verdict: Verdict, rule: Rule) -> str:
    return mask(f"{verdict}.{rule}")
