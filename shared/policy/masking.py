"""Hides tokens and passwords in a command before it is stored or shown."""

from functools import cache
from typing import Any

import re2

MASK = "***"

# A value that starts with `$` names a secret without containing it, and is worth seeing.
_VALUE = r"""(?:"([^"$][^"]*)"|'([^']+)'|\\"([^"\\$][^"\\]*)|["']?([^\s"'$;&|<>()=\\-][^\s"';&|<>()]*))"""
_SECRET = (
    r"(?:token|secret|passw(?:or)?d|passphrase|credentials?|(?:api|access|secret|private|auth|account)[_-]?key)"
    r"(?:[_-](?:key|id|base|value|\d+))?"
)
_WORDS = r"[^\n;&|]*?"

# Whatever a pattern's groups capture is hidden. RE2 keeps every search linear.
_PATTERNS = (
    r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(.+?)(?:-----END [A-Z ]*-----|$)",
    r"\b(gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,}|glpat-[\w-]{16,}|xox[abeprs]-[\w-]{10,}|xapp-\d[\w-]{10,})",
    r"\b(sk-(?:ant|proj|live|test|or)-[\w-]{8,}|sk-[A-Za-z0-9]{20,}|[sr]k_(?:live|test)_\w{10,}|whsec_\w{16,})",
    r"\b((?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{30,}|ya29\.[\w-]{20,}|SG\.[\w-]{16,}\.[\w-]{16,}|hvs\.[\w-]{20,})",
    r"\b((?:npm|hf|gsk|dop_v1|shpat)_[A-Za-z0-9]{30,}|pypi-AgE[\w-]{20,}|dckr_pat_[\w-]{20,})",
    r"\b(eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*)",
    r"(?:hooks\.slack\.com/services|discord\.com/api/webhooks)/([\w/-]+)",
    r"""://[^\s/:@"']*:([^\s/"'$][^\s/"']*)@""",
    r"""://([\w-]{20,})@""",
    r"""(?i)\bauthorization["']?: *["']?(?:\w+ +([^\s"'$]+)|([^\s"'$]{12,}))""",
    r"""(?i)\bbearer +([\w.~+/=-]{16,})""",
    r"""(?i)["'](?:set-)?cookie: *([^"'$\n][^"'\n]*)""",
    rf"""(?i)(?:["']|-H *)(?:\w+-)*{_SECRET}: *([^\s"'$]+)["']""",
    rf"""(?i){_SECRET}\\?["'] *: *\\?["']([^"'$\\][^"'\\]*)""",
    rf"(?i){_SECRET}={_VALUE}",
    rf"(?:_KEY|_PASS|_PWD|_PAT|_AUTH|\bPASS)={_VALUE}",
    rf"(?i)(?:^|\s)--(?:\w+-)*(?:{_SECRET}|pass) +{_VALUE}",
    rf"(?i)\b(?:configure|config) set +\S*{_SECRET} +{_VALUE}",
    r"(?i)\b(?:identified by|with password) +'([^']+)'",
    rf"""\bcurl\b{_WORDS} (?:-[a-zA-Z]*u *|--user[ =])["']?[^\s:"']*:([^\s"'$]+)""",
    rf"\b(?:mysql\w*|mariadb)\b{_WORDS} -p{_VALUE}",
    rf"\b(?:sshpass|(?:docker|podman|az) login{_WORDS}|mongo(?:sh|dump)?{_WORDS}) -p *{_VALUE}",
    rf"\b(?:echo|printf)(?: +-n| +['\"]?%s['\"]?)? +{_VALUE} *\|{_WORDS} --(?:password-stdin|with-token)\b",
    rf"\bsecret set\b{_WORDS} (?:--body|-b)[ =]+{_VALUE}",
    rf"\bredis-cli\b{_WORDS} -a +{_VALUE}",
)


@cache
def _compiled() -> list[Any]:
    # Bytes, because with a string the binding converts offsets anew for each match.
    return [re2.compile(pattern.encode()) for pattern in _PATTERNS]


@cache
def _any() -> Any:
    return re2.compile("|".join(f"(?:{pattern})" for pattern in _PATTERNS).encode())


def mask(text: str) -> str:
    """`text` with each secret replaced by `***`. Text without one comes back unchanged."""
    source = text.encode(errors="surrogatepass")
    if not _any().search(source):
        return text
    spans = sorted(
        match.span(group)
        for pattern in _compiled()
        for match in pattern.finditer(source)
        for group in range(1, pattern.groups + 1)
        if match.start(group) >= 0
    )
    kept: list[bytes] = []
    position = 0
    for start, end in spans:
        if start > position or not kept:
            kept.append(source[position:start])
        position = max(position, end)
    return MASK.encode().join([*kept, source[position:]]).decode(errors="surrogatepass")
