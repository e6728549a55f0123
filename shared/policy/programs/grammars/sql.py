"""Database clients. Only statements that wipe data, and SQLite queries that plainly read, are told apart."""

import re

from sentinel.shared.policy.model import Category
from sentinel.shared.policy.paths.access import Access
from sentinel.shared.policy.programs.invocation import Invocation
from sentinel.shared.policy.programs.options import Arguments
from sentinel.shared.policy.values import is_known

_WIPES = re.compile(
    r"\bdrop\s+(?:database|schema|table|keyspace|owned)\b|(?:^|;)[ \t]*+truncate\s"
    r"|\bdelete\s+from\s+[\w.\"`]+\s*(?:;|$)"
    r"|^flush(?:all|db)$|\.drop(?:database)?\(|\.(?:deletemany|remove)\(\s*\{\s*\}\s*\)",
    re.IGNORECASE | re.MULTILINE,
)
_ONLY_READS = re.compile(
    r"(?:select|explain)\b.*|pragma\s+(?:table_x?info|index_list|foreign_key_list|integrity_check)\b[^=]*"
    r"|\.(?:tables|schema|indexes|indices|databases|dump|headers|mode)\b[\w ]*|",
    re.IGNORECASE | re.DOTALL,
)
_REACHES_OUT = re.compile(r"writefile|readfile|load_extension|\bedit\b|fsdir|\n[ \t]*+\.", re.IGNORECASE)


def check_statements(call: Invocation, text: str) -> None:
    if _WIPES.search(text):
        call.report(Category.DANGEROUS, "wipe")


def database(call: Invocation, parsed: Arguments) -> None:
    for text in (*parsed.operands, call.input.text):
        check_statements(call, text)


def sqlite(call: Invocation, parsed: Arguments) -> None:
    database(call, parsed)
    call.touch(Access.READ, *parsed.operands[:1])
    scripts = parsed.operands[1:] or [call.input.text]
    statements = [statement.strip() for script in scripts for statement in script.split(";")]
    reads = all(is_known(one) and _ONLY_READS.fullmatch(one) and not _REACHES_OUT.search(one) for one in statements)
    call.report(Category.READ if reads else Category.UNKNOWN)
