"""Reads Claude Code's permission dialog.

    ────────────────────────   Only the agent can put a rule at the left edge:
     Bash command              whatever the model wrote is indented.
     header
    ╌╌╌╌╌╌╌╌╌╌╌╌╌╌╌╌╌╌╌╌╌╌╌╌
     body
    ╌╌╌╌╌╌╌╌╌╌╌╌╌╌╌╌╌╌╌╌╌╌╌╌
     notes
     Do you want to proceed?
     ❯ 1. Yes

A dialog that is too tall loses its top.
"""

import re

from msgspec import Struct
from msgspec.structs import replace

from sentinel.shared.agents.description import Wording
from sentinel.shared.agents.layout import (
    Option,
    View,
    above_hint,
    fingerprint,
    last_index,
    left_edges,
    obscured_dialog,
    prose,
    read_menu,
    trimmed,
)
from sentinel.shared.agents.model import Cut, Dialog, Drawn, Hold
from sentinel.shared.agents.wrapping import ink, likeliest
from sentinel.shared.policy.model import Tool

_OPTION = re.compile(r" (?P<mark>[❯↑↓ ]) (?:(?P<number>\d)\. |(?=Yes|No))(?P<label>.+)")
_QUESTION = re.compile(r" Do you want ")
_FILE_QUESTION = re.compile(r"Do you want to (?:make this edit to|create|overwrite) (.+)\?")
_READ = re.compile(r"Read\(([^·]+?)(?:\s+·\s+(?:lines|from\s+line|pages)\s[-,\d\s]+)?\)")
_MORE = re.compile(r" [↑↓] \d+ more lines?")
_UNFOCUSED = re.compile(r"  (?:Send or clear your|You can answer in)")
_QUEUE = re.compile(r"  +(\d+) of \d+$")
_ORIGIN = "· from "
_GUTTER = " │"
# A command gets a gutter if it has several lines, or more columns than this. Bytes are an upper bound on those.
_LONGEST_BARE = 80


class _Frame(Struct, frozen=True, kw_only=True):
    """The rows of each part. A part that is off the screen is None."""

    header: list[str] | None
    body: list[str]
    body_whole: bool
    notes: list[str]
    question: str
    options: list[Option]


def find(wording: Wording, view: View) -> Dialog | None:
    if view.footer is None:
        rows = above_hint(view.rows, wording.hint)
    else:
        notice = last_index(view.rows, _UNFOCUSED)
        rows = None if notice is None else trimmed(view.rows[:notice])
    if not rows:
        return None
    clipped = bool(_MORE.fullmatch(rows[-1]))
    rows = trimmed(rows[:-1]) if clipped else rows
    if frame := _frame(rows, view.width, clipped):
        return _dialog(wording, frame, rows, view)
    if view.footer is not None:
        return None
    if clipped and _QUESTION.search("\n".join(rows)):
        return obscured_dialog("the pane is too small for the dialog")
    return _plan(wording, rows)


def _frame(rows: list[str], width: int, clipped: bool) -> _Frame | None:
    options = read_menu(rows, _OPTION, "❯")
    edges = left_edges(rows)[-3:]
    rules = [rows[index] for index in reversed(edges)]
    expected = ["╌" * width, "╌" * width, "─" * width]
    if not options or not rules or rules != expected[: len(rules)] or (len(rules) < 3 and not clipped):
        return None
    below = rows[edges[-1] + 1 : options[0].row]
    question = last_index(below, _QUESTION)
    if question is None:
        return None
    return _Frame(
        # Without the rule over it, a description could pass for the title.
        header=[row for row in rows[edges[0] + 1 : edges[1]] if row] if len(edges) == 3 else None,
        body=rows[edges[-2] + 1 if len(edges) > 1 else 0 : edges[-1]],
        body_whole=len(edges) > 1,
        notes=[row for row in below[:question] if row],
        question=prose(below[question:]),
        options=options,
    )


def _dialog(wording: Wording, frame: _Frame, rows: list[str], view: View) -> Dialog:
    heading, place, details = _title(frame.header or [""])
    kind = wording.kind(heading)
    tool = kind.tool if kind else _guess_tool(frame)
    if tool is Tool.OTHER and "(MCP)" in prose(details):
        tool = Tool.MCP
    subject, warnings = _subject(tool, frame, details, view.width)
    folder, notes = _notes(wording, tool, frame.notes)
    hold = wording.caution([warnings, notes]) or (kind.hold if kind else None)
    if warnings or notes or (frame.header is not None and not kind) or not _is_routine(frame.options):
        hold = hold or Hold.UNFAMILIAR
    once = next((option for option in frame.options if wording.once.fullmatch(option.label)), None)
    obstacle = _obstacle(frame.options, once, view)
    if not frame.options[0].number:
        hold = hold or Hold.NO_KEY
    shown = likeliest(subject)
    # Wrapping repeats a diff's sign on every row.
    content = re.sub(r"[-+│]", "", "".join(frame.body)) if tool is Tool.EDIT else _unguttered(frame.body)
    anchors = [
        *(frame.header or ()),
        *frame.body,
        *frame.notes,
        *(rows[option.row] for option in frame.options if option is once),
    ]
    return Dialog(
        tool=tool,
        shown=f"…{shown}" if subject.cut else shown,
        identity=fingerprint(tool, ink(shown), ink(content), place),
        anchors=tuple(row for row in anchors if row),
        key=once.number if once and not obstacle else None,
        obstacle=obstacle,
        subjects=(subject,),
        folder=folder,
        # A subagent's calls are not drawn in the conversation, and a tall call's result scrolls away.
        answer_shows=bool(frame.header) and _ORIGIN not in "".join(frame.header or ()),
        top_hidden=frame.header is None,
        hold=hold,
    )


def _title(header: list[str]) -> tuple[str, str, list[str]]:
    """The heading, the dialog's place in a queue, and the rest of the header."""
    queued = _QUEUE.search(header[0])
    rows = [_QUEUE.sub("", header[0]), *header[1:]]
    height, column = 1, rows[0].find(_ORIGIN)
    if column > 0:
        # A subagent's name stands beside the heading, and in a narrow pane each wraps in its own column.
        height = next((count for count, row in enumerate(rows[:4], 1) if row.endswith(" agent")), 1)
    heading = prose(row[:column] if column > 0 else row for row in rows[:height])
    return heading, queued[1] if queued else "1", rows[height:]


def _guess_tool(frame: _Frame) -> Tool:
    """For a dialog whose title is off the screen, or new."""
    if _FILE_QUESTION.fullmatch(frame.question):
        return Tool.EDIT
    return Tool.WEB if "fetch" in frame.question else Tool.SHELL


def _subject(tool: Tool, frame: _Frame, details: list[str], width: int) -> tuple[Drawn, str]:
    """What the call is about, and whatever else the header says that is not the model's description."""
    body = _drawn(frame.body, width, None if frame.body_whole else Cut.START)
    match tool:
        case Tool.SHELL:
            # With the title gone, only this offer tells a command from another tool's arguments.
            titled = frame.header is not None or any("switch to auto mode" in each.label for each in frame.options)
            return replace(body, keeps_blank=True, cut=body.cut if titled else Cut.START), ""
        case Tool.EDIT:
            return _edited_file(frame, details, width)
        case Tool.READ:
            read = _READ.fullmatch("\n".join(body.rows))
            path = Drawn(rows=tuple(read[1].split("\n")) if read else body.rows, width=body.width, label=len("Read("))
            return path, _unguttered(details if read else frame.body)
        case Tool.WEB:
            rows = tuple("\n".join(body.rows).partition("\nprompt:")[0].removeprefix("url: ").split("\n"))
            warnings = re.sub(r"^Claude wants to fetch content from \S+$", "", _unguttered(details))
            # An address holds no blanks, so its rows join in one way only.
            return Drawn(rows=("".join(rows).replace(" ", ""),), width=body.width, cut=body.cut), warnings
        case _:
            name = _unguttered(details).removesuffix(" Tool: (MCP)")
            return Drawn(rows=(name,), width=width), ""


def _edited_file(frame: _Frame, details: list[str], width: int) -> tuple[Drawn, str]:
    asked = _FILE_QUESTION.fullmatch(frame.question)
    name = asked[1] if asked else ""
    path = _drawn(details, width, None, multiline=False)
    if name and ink("".join(path.rows)).endswith(ink(name)) and _is_one_block(details, path):
        return path, ""
    # The path is off the screen or among warnings, but the question still names the file.
    return Drawn(rows=(name,), width=width, cut=Cut.START), _unguttered(details)


def _is_one_block(rows: list[str], drawn: Drawn) -> bool:
    """Whether the rows are one wrapped text. A path and a warning differ in gutter, or leave a short row."""
    if len({row.startswith(_GUTTER) for row in rows}) > 1:
        return False
    pairs = zip(drawn.rows, drawn.rows[1:], strict=False)
    return all(len(f"{row} {following.split(' ')[0]}".encode()) >= drawn.width for row, following in pairs)


def _drawn(rows: list[str], width: int, cut: Cut | None, multiline: bool = True) -> Drawn:
    if any(len(row) >= width for row in rows):
        # The agent leaves the last column free, so this was drawn for a wider pane.
        cut = cut or Cut.END
    guttered = all(row.startswith(_GUTTER) for row in rows)
    if guttered and (len(rows) > 1 or cut or len("".join(rows)[3:].encode()) > _LONGEST_BARE):
        return Drawn(rows=tuple(row[3:] for row in rows), width=width - 4, multiline=multiline, cut=cut)
    return Drawn(rows=tuple(row[1:] for row in rows), width=width - 2, cut=cut)


def _unguttered(rows: list[str]) -> str:
    return prose(row.removeprefix(_GUTTER) for row in rows)


def _notes(wording: Wording, tool: Tool, rows: list[str]) -> tuple[str | None, str]:
    """The folder that the notes name, and what they say beyond the routine."""
    folder = None
    if named := [row for row in rows if re.fullmatch(r" Runs in [~/]\S*", row)]:
        # A folder that wraps is left among the notes, where it holds the dialog.
        folder = named[0].removeprefix(" Runs in ")
        rows = [row for row in rows if row != named[0]]
    text = _unguttered(rows)
    if tool in (Tool.MCP, Tool.OTHER) and text.startswith(("About the ", "This tool: ")):
        # The tool's description of itself, which can say anything.
        return None, text if wording.caution([text]) else ""
    return folder, "" if wording.is_remark(text) else text


def _is_routine(options: list[Option]) -> bool:
    """Where a rule, a hook or a mode forces the question, no option offers to stop asking."""
    return any(option.label.startswith("Yes, ") for option in options[1:])


def _obstacle(options: list[Option], once: Option | None, view: View) -> str | None:
    if view.footer is not None:
        return "the prompt box has the focus"
    if once is None:
        amending = options[0].selected and options[0].label.startswith("Yes,") and _is_routine(options)
        return "the answer is being amended" if amending else None
    # Some of the other options are text fields, where a digit is typed instead of chosen.
    return None if once.selected or not once.number else "the cursor has been moved to another option"


def _plan(wording: Wording, rows: list[str]) -> Dialog | None:
    """A plan is drawn as a panel, under a rule of its own."""
    top = max(left_edges(rows), default=None)
    if top is None or not rows[top].startswith("▔"):
        return None
    heading = prose(rows[top + 1 : top + 2])
    kind = wording.kind(heading)
    if not kind or kind.hold is not Hold.PLAN:
        return None
    plan = re.split(r"^  ╌+$", "\n".join(rows[top:]), flags=re.MULTILINE)[1:2]
    return Dialog(tool=kind.tool, shown=heading, identity=fingerprint(heading, *map(ink, plan)), hold=kind.hold)
