"""jq and yq, whose programs can read the environment and other files."""

import re

from sentinel.shared.policy.model import Category
from sentinel.shared.policy.paths.access import Access
from sentinel.shared.policy.programs.invocation import Invocation
from sentinel.shared.policy.programs.options import Arguments
from sentinel.shared.policy.values import ANY

_DATA_FILE = re.compile(r"(?!env\b)[\w./-]+\.(?:jsonl?|ya?ml)")
_READS_ENVIRONMENT = re.compile(r'\$ENV\b|(?<![.\w"])(?:str)?env(?:subst)?\b')
_REACHES_OUT = re.compile(r'(?<![.\w"])(?:load\w*|import|include|eval|system)\b')


def jq(call: Invocation, parsed: Arguments) -> None:
    """Options such as `--arg` take two values, so any operand may be the program, and any a file."""
    operands = parsed.operands
    for operand in (operand for operand in operands if not _DATA_FILE.fullmatch(operand)):
        if _READS_ENVIRONMENT.search(operand):
            call.report(Category.SECRETS, rule="secrets.environment")
        if ANY in operand or _REACHES_OUT.search(operand):
            call.report(Category.UNKNOWN, "program")
    in_place = parsed.has("-i --inplace --in-place")
    if in_place:
        call.report(Category.EDIT)
    # yq needs no program, and then its one operand is a file.
    files = operands if call.name == "yq" and len(operands) == 1 else operands[1:]
    call.touch(Access.WRITE if in_place else Access.READ, *files)
