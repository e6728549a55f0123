"""Refuses a rule that could never match, since a deny rule that silently does nothing is worse than none."""

import re
import shlex

import re2

from sentinel.shared.policy.model import RULE_KINDS, Rule

_QUOTED = r"""(?s)'[^']*'|"(?:\\.|[^"\\])*"|\\."""
_HOST = r"(?i)(?:\*\.)?[a-z0-9_-]+(?:\.[a-z0-9_-]+)*"


def check_pattern(key: str, pattern: str) -> None:
    quiet = re2.Options()
    quiet.log_errors = False
    try:
        re2.compile(pattern, quiet)
    except re2.error as error:
        raise ValueError(f"{key}: {pattern!r} is not valid: {error.args[0].decode(errors='replace')}") from None


def check_rule(key: str, rule: Rule) -> None:
    if sum(bool(getattr(rule, kind)) for kind in RULE_KINDS) != 1:
        raise ValueError(f"{key}: each rule needs exactly one of {', '.join(RULE_KINDS)}")
    if rule.pattern:
        check_pattern(key, rule.pattern)
    if problem := _problem(rule):
        raise ValueError(f"{key}: {rule.text!r} {problem}")


def _problem(rule: Rule) -> str | None:
    if not rule.text.strip() or "\0" in rule.text or "\1" in rule.text:
        return "is blank, or holds a control character"
    if rule.access and not rule.path:
        return "has `access`, which is only for a path"
    if rule.host and not re.fullmatch(_HOST, rule.host):
        return "is not a host such as example.com or *.example.com"
    if re.match(r"~[^/]|\$", rule.path):
        return "must start with /, with ~/, or in the project"
    return _command_problem(rule.text) if rule.command or rule.exact else None


def _command_problem(command: str) -> str | None:
    try:
        words = shlex.split(command)
    except ValueError:
        return "has an unclosed quote"
    if special := re.search(r"[;&|<>()$`*\n]", re.sub(_QUOTED, "", command.strip())):
        return f"holds {special[0]!r}, but must be the plain words of one command; quote it, or use a pattern"
    return "must start with a program" if not words[0] or "=" in words[0] else None
