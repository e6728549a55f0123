"""Patches, which name the files that they change inside their own text."""

import os
import re

from sentinel.shared.policy.model import Category
from sentinel.shared.policy.paths.access import Access
from sentinel.shared.policy.programs.invocation import Invocation
from sentinel.shared.policy.programs.options import Arguments
from sentinel.shared.policy.values import ANY

_CHANGED = re.compile(
    r"^ *+(?:\+\+\+|---|rename to|\*\*\* (?:Add File|Update File|Move to):) +([^\t\n]+)", re.MULTILINE
)
_DELETED = re.compile(r"^ *+\*\*\* Delete File:|^\+\+\+ /dev/null|^deleted file mode", re.MULTILINE)


def patch(call: Invocation, parsed: Arguments) -> None:
    """patch, `git apply` and Codex's apply_patch. The first two refuse to leave their folder by themselves."""
    call.touch(Access.WRITE, ".")
    texts = [call.input.text]
    if call.name == "apply_patch":
        texts = parsed.operands or texts
        if ANY in "".join(texts):
            call.report(Category.UNKNOWN, "unseen")
    else:
        call.touch(Access.WRITE if call.name == "patch" else Access.READ, *parsed.operands)
        texts += [call.text_written_to(path) or "" for path in (*parsed.operands, *parsed.values("-i --input"))]
    for text in texts:
        for path in _CHANGED.findall(text):
            call.touch(Access.WRITE, os.path.normpath(re.sub(r"^[ab]/", "", path.strip().strip('"'))))
        if _DELETED.search(text):
            call.report(Category.DELETE)
