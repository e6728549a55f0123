"""Reads Codex's permission dialog, which takes the place of the prompt box.

      Would you like to run the following command?

      Reason: the model's words

      $ command

    › 1. Yes, proceed (y)

Nothing sets the command apart from the text around it, and either can imitate the other. Only the cursor stands at the
left edge. A dialog that is too tall loses the end of its text.
"""

import itertools
import re

from sentinel.shared.agents.codex.summary import summary_of
from sentinel.shared.agents.description import Kind, Wording
from sentinel.shared.agents.layout import View, above_hint, fingerprint, left_edges, prose, read_menu, trimmed
from sentinel.shared.agents.model import Cut, Dialog, Drawn, Hold
from sentinel.shared.agents.wrapping import ink, likeliest
from sentinel.shared.policy.model import Tool

_OPTION = re.compile(r"(?P<mark>[› ]) (?P<number>\d)\. (?P<label>.+)")
_MORE = re.compile(r"  \[… \d+ lines?\]")
_MORE_OPTIONS = "↓"
_MCP = re.compile(r'Field \d+/\d+ Allow the (\S+) MCP server to run tool "(.+?)"\?(.*?)(?:› )?1\. Allow ')
_PROMPT = "$ "
_DESTINATION = "Destination: "


def find(wording: Wording, view: View) -> Dialog | None:
    rows = above_hint(view.rows, wording.hint) if view.footer is None else None
    if not rows:
        return None
    options = read_menu(rows[:-1] if rows[-1] == _MORE_OPTIONS else rows, _OPTION, "›")
    if not options or options[0].number != "1" or sum(option.selected for option in options) != 1:
        return _mcp_form(rows)
    above = trimmed(rows[: options[0].row])
    cut = Cut.END if above and _MORE.match(above[-1]) else None
    headings = _headings(wording, above)
    if not headings:
        return None
    start, end, kind = headings[0]
    lines = [row[2:] for row in trimmed(above[end : -1 if cut else None])]
    width = view.width - 4
    if any(len(line) > width for line in lines):
        # Codex would have wrapped it, so the pane's edge may have cut it.
        cut = Cut.END
    subjects, fields = _files(lines, width, cut) if kind.tool is Tool.EDIT else _commands(lines, width, cut)
    notes = [prose(group) for filled, group in itertools.groupby(fields, bool) if filled]
    hold = kind.hold or wording.caution(notes)
    imitated = len(headings) > 1 or (kind.tool is not Tool.EDIT and len(subjects) > 1)
    if imitated or not all(map(wording.is_remark, notes)):
        hold = hold or Hold.UNFAMILIAR
    texts = [likeliest(subject) for subject in subjects]
    summary = summary_of(above[:start], texts) if kind.tool is Tool.EDIT else None
    shown = " ".join(texts if kind.tool is Tool.EDIT else texts[:1]) or "".join(notes[-1:])
    once = next(((option, found) for option in options if (found := wording.once.fullmatch(option.label))), None)
    anchors = [*above[start:], rows[once[0].row] if once else ""]
    return Dialog(
        tool=kind.tool,
        shown=f"{shown}…" if cut else shown,
        identity=fingerprint(kind.tool, ink("".join(lines)), summary.ink if summary else ""),
        anchors=tuple(row for row in anchors if row),
        key=once[1]["key"] if once else None,
        subjects=subjects,
        may_delete=kind.tool is Tool.EDIT and (summary is None or summary.may_delete),
        hold=hold,
    )


def _headings(wording: Wording, rows: list[str]) -> list[tuple[int, int, Kind]]:
    """The paragraphs that could be the heading. All but one are quoted, above the dialog or in its command."""
    start = max(left_edges(rows), default=-1) + 1
    headings = []
    for filled, group in itertools.groupby(rows[start:], bool):
        paragraph = list(group)
        if filled and not paragraph[0].startswith("   ") and (kind := wording.kind(prose(paragraph))):
            headings.append((start, start + len(paragraph), kind))
        start += len(paragraph)
    return headings


def _commands(lines: list[str], width: int, cut: Cut | None) -> tuple[tuple[Drawn, ...], list[str]]:
    """Each stretch that could be the command, and the lines before the first."""
    starts = [i for i, line in enumerate(lines) if i and not lines[i - 1] and f"{line} ".startswith(_PROMPT)]
    commands = (_labelled(lines[start:], _PROMPT, width, cut, multiline=True) for start in starts)
    return tuple(commands), lines[: min(starts, default=len(lines))]


def _files(lines: list[str], width: int, cut: Cut | None) -> tuple[tuple[Drawn, ...], list[str]]:
    """Each file of a patch, and the lines before the first."""
    starts = [i for i, line in enumerate(lines) if f"{line} ".startswith(_DESTINATION)]
    files = (
        _labelled(lines[start:end], _DESTINATION, width, cut if end is None else None, multiline=False)
        for start, end in itertools.zip_longest(starts, starts[1:])
    )
    return tuple(files), lines[: min(starts, default=len(lines))]


def _labelled(lines: list[str], label: str, width: int, cut: Cut | None, multiline: bool) -> Drawn:
    first, *rest = lines
    if rest and first == label.rstrip():
        # The first word did not fit beside the label.
        return Drawn(rows=tuple(rest), width=width, multiline=multiline, cut=cut)
    return Drawn(rows=(first[len(label) :], *rest), width=width, label=len(label), multiline=multiline, cut=cut)


def _mcp_form(rows: list[str]) -> Dialog | None:
    """An MCP call is asked about in a form, which takes Enter and has no key for one answer."""
    found = _MCP.search(prose(rows[max(left_edges(rows), default=0) :]))
    if not found:
        return None
    name = f"{found[1]}.{found[2]}"
    subject = Drawn(rows=(name,), width=len(name))
    return Dialog(tool=Tool.MCP, shown=name, identity=fingerprint(name, ink(found[3])), subjects=(subject,))
