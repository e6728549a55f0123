"""awk: a program that only selects and prints is a read."""

import re

from sentinel.shared.policy.model import Category
from sentinel.shared.policy.paths.access import Access
from sentinel.shared.policy.programs.invocation import Invocation
from sentinel.shared.policy.programs.options import Arguments
from sentinel.shared.policy.values import is_known

_REACHES_OUT = re.compile(r"system\s*\(|getline|ENVIRON|ARGV|SYMTAB|@\s*(?:load|include|\w+\s*\()|\\\n")
_PRINT = re.compile(r"printf?\b")
_TOKEN = re.compile(r'"(?>(?:[^"\\]|\\.)*)"|\|\||.', re.DOTALL)
_MAX_PROGRAM = 10_000


def awk(call: Invocation, parsed: Arguments) -> None:
    programs, files = parsed.values("-e --source"), parsed.operands
    if not programs and not parsed.has("-f --file"):
        programs, files = files[:1], files[1:]
    for program in programs:
        if len(program) > _MAX_PROGRAM or not is_known(program) or _REACHES_OUT.search(program) or _redirects(program):
            call.report(Category.UNKNOWN, "program")
        for command in re.findall(r'system\s*\(\s*"([^"\\]*)"\s*\)', program[:_MAX_PROGRAM]):
            call.run_shell(command)
    call.touch(Access.READ, *files)


def _redirects(program: str) -> bool:
    return any(_statement_redirects(program, start.end()) for start in _PRINT.finditer(program))


def _statement_redirects(program: str, start: int) -> bool:
    """Whether a `>` or `|` outside parentheses follows a `print`. Elsewhere `>` only compares."""
    depth = 0
    for token in _TOKEN.finditer(program, start):
        match token[0]:
            case "(":
                depth += 1
            case ")":
                depth -= 1
            case ";" | "}":
                return False
            case ">" | "|" if depth <= 0:
                return True
            case "/" | "#":
                # A regular expression or a comment may begin here, and hide a quote or a semicolon.
                return bool(re.search(r"[>|]", program[token.end() :]))
    return False
