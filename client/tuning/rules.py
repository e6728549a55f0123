"""Finds the narrowest allow rules for a call, and adds them to the settings."""

import shlex
import time
from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from sentinel.client import wording
from sentinel.client.tuning import editor, values
from sentinel.client.tuning.calls import Bench, PastCall, was_the_policys
from sentinel.client.tuning.document import Document
from sentinel.shared.errors import SentinelError
from sentinel.shared.policy.judge import findings, judge, trace
from sentinel.shared.policy.masking import MASK, mask
from sentinel.shared.policy.model import Rule, Use, Verdict
from sentinel.shared.policy.place import is_within
from sentinel.shared.policy.rules.allowing import Allowance, use_of
from sentinel.shared.policy.rules.matching import escaped
from sentinel.shared.policy.rules.trail import Traced
from sentinel.shared.policy.values import is_known
from sentinel.shared.protocol.requests import Entry
from sentinel.shared.settings import file
from sentinel.shared.settings.validation import check_rule


class Proposal(Struct, frozen=True):
    """An allow rule, for one project."""

    rule: Rule
    project: str

    def __str__(self) -> str:
        return wording.inert(f"{self.rule} in {self.project}")


def narrowest(entry: Entry, session: str | None = None) -> list[Proposal]:
    """Rules under which this call is approved, and as little else as can be. Raises SentinelError if there are none."""
    if problem := doubt_about(entry):
        raise SentinelError(f"no rule can cover this call: {problem}")
    return covering(PastCall.of(entry, session), Bench(file.load(), time.time()))


def add(rules: Sequence[Proposal]) -> str:
    """Returns one line that says what was added."""

    def edit(document: Document) -> None:
        for proposal in rules:
            document.append([*document.scope(project=proposal.project), "allow"], values.written(proposal.rule))

    editor.change(edit)
    return f"Now allowed: {'; '.join(map(str, dict.fromkeys(rules)))}."


def doubt_about(entry: Entry) -> str | None:
    """Why the record is nothing to make a rule from."""
    if not was_the_policys(entry):
        return f"it was not Sentinel's policy that held it ({entry.rule})"
    if not entry.exact:
        return "its exact text is not known"
    if MASK in entry.command or mask(entry.command) != entry.command:
        return "it holds a secret"
    return None


def covering(past: PastCall, bench: Bench) -> list[Proposal]:
    if past.project is None:
        raise SentinelError("no rule can cover this call: its agent is in no project")
    call, place, rules = past.call, bench.place(past), bench.rules(past)
    before = judge(call, place, rules)
    if before.verdict is Verdict.ALLOW:
        raise SentinelError("no rule is needed: the present settings allow this call")
    if before.verdict is Verdict.DENY:
        raise SentinelError(f"a rule for a refused call must be written by hand ({wording.inert(before.rule)})")
    trail = trace(call, place, rules)
    allowance = Allowance(call, trail)
    held = {(part.category, part.rule) for part in findings(call, place, rules) if part.verdict is not Verdict.ALLOW}
    chosen: list[Rule] = []
    for finding in trail.traced:
        if (finding.category, finding.rule) in held and not allowance.covering(chosen, finding):
            chosen += next((each for each in _options(finding, allowance) if _cover(each, finding, allowance)), [])
    after = judge(call, place, replace(rules, allow=(*rules.allow, *chosen)))
    if after.verdict is not Verdict.ALLOW:
        why = f"{after.category} ({after.rule}): {mask(after.evidence)[:200]}"
        why += "" if past.cwd else "; its folder is not confirmed"
        raise SentinelError(f"no rule can safely cover this call: {wording.inert(why)}")
    return [Proposal(rule, past.project) for rule in dict.fromkeys(chosen)]


def _options(finding: Traced, allowance: Allowance) -> Iterator[list[Rule]]:
    """Sets of rules that might lift the finding, the narrowest first."""
    if finding.run and all(map(is_known, finding.run.words)):
        yield [Rule(exact=shlex.join(finding.run.words))]
    if finding.use:
        yield [Rule(path=escaped(path), access=use_of(finding.use.access)) for path in finding.use.targets]
    yield [Rule(path=escaped(path), access=Use.DELETE) for path in allowance.deleted_by(finding)]
    yield [Rule(host=host) for host in allowance.hosts_of(finding)]
    if finding.rule.startswith("tool.mcp"):
        yield [Rule(mcp=allowance.call.text)]


def _cover(rules: list[Rule], finding: Traced, allowance: Allowance) -> bool:
    try:
        for rule in rules:
            check_rule("allow", rule)
    except ValueError:
        return False
    # A path rule reaches all that is below it, which for a folder around the project is far more than was asked.
    if any(rule.path and is_within(allowance.place.project or "/", rule.path) for rule in rules):
        return False
    return allowance.covering(rules, finding) is not None
