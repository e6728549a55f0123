"""Gives a call its verdict."""

from sentinel.shared.policy.model import DEFAULT_VERDICTS, Call, Category, Judgement, Place, Rules, Tool
from sentinel.shared.shell.commands import simple_commands


def judge(call: Call, place: Place, rules: Rules) -> Judgement:
    return findings(call, place, rules)[0]


def findings(call: Call, place: Place, rules: Rules) -> list[Judgement]:
    parsed = call.tool is not Tool.SHELL or simple_commands(call.text) is not None
    category = Category.UNKNOWN if parsed else Category.OPAQUE
    return [Judgement(verdict=DEFAULT_VERDICTS[category], category=category, rule=category.value, evidence=call.text)]


def warm_up() -> None:
    simple_commands("true")
