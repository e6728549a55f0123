"""Reads the summary of a patch from Codex's conversation. The dialog itself does not tell an edit from a delete.

• Edited 2 files (+2 -0)
  └ src/a.py (+1 -0)
    1 +hello
"""

import re
from typing import NamedTuple

from sentinel.shared.agents.wrapping import ink

_ENTRY = re.compile(r"^(?=[•◦›■✔✗▸] )", re.MULTILINE)
_FILE = re.compile(r"^(?:• (?P<verb>Added|Edited|Deleted)|  └) (?P<names>[^()]+?)\s\(\+(?P<added>\d+)\s-\d+\)$", re.M)
# How much of a diff is shown depends on the width. This much of its first row shows at any.
_DIFF_START = re.compile(r"(?<=\d\)\n)[ -~]{0,26}")


class Summary(NamedTuple):
    may_delete: bool
    ink: str
    """The same at any width, and seldom the same for another patch to the same files."""


def summary_of(rows: list[str], destinations: list[str]) -> Summary | None:
    """The latest summary in view that is about exactly these files."""
    wanted = [ink(path) for path in destinations]
    for entry in reversed(_ENTRY.split("\n".join(rows))):
        files = list(_FILE.finditer(entry)) if entry.startswith("• ") else []
        files = files[1:] or files
        names = [re.sub(r"^(?:~/|\.\./|/)+", "", ink(name)) for file in files for name in file["names"].split("→")]
        named = all(any(path.endswith(f"/{name}") for name in names) for path in wanted)
        if names and named and len(names) == len(wanted):
            # Among several files, a deleted one looks like one that only loses lines.
            doubtful = any(file["verb"] == "Deleted" or (not file["verb"] and file["added"] == "0") for file in files)
            return Summary(doubtful, ink("".join(found[0] for found in (*files, *_DIFF_START.finditer(entry)))))
    return None
