"""Says what state an agent is in, from its screen."""

from msgspec.structs import replace

from sentinel.shared.agents.adapters import ADAPTERS
from sentinel.shared.agents.description import Description, StateRule
from sentinel.shared.agents.layout import View, last_index, obscured_dialog, prose, view_of
from sentinel.shared.agents.model import Mode, Reading, Screen, State

_NEAR_ROWS = 12


def read(description: Description, screen: Screen) -> Reading:
    columns, rows = description.smallest
    if screen.width < columns or screen.height < rows:
        return Reading(state=State.UNKNOWN, note=f"the pane is too small to read (under {columns}x{rows})")
    view = view_of(description, screen)
    regions = _regions(description, view)
    mode = _mode(description, regions.get("footer", ""))
    adapter = ADAPTERS.get(description.name)
    if dialog := adapter and adapter.find_dialog(description.dialog, view):
        anchors = tuple(view.captured.get(row, row) for row in dialog.anchors)
        return Reading(state=State.APPROVAL, dialog=replace(dialog, anchors=anchors), mode=mode)
    for rule in description.states:
        if (note := _match(rule, regions)) is not None:
            dialog = obscured_dialog(note) if rule.state is State.APPROVAL else None
            refused = bool(description.refusal and description.refusal.search("\n".join(view.rows)))
            return Reading(state=rule.state, dialog=dialog, mode=mode, note=note or None, refused=refused)
    return Reading(state=State.UNKNOWN, note="no rule matches this screen")


def _regions(description: Description, view: View) -> dict[str, str]:
    near = view.rows[-_NEAR_ROWS:]
    if view.footer is None:
        return {"title": view.title, "modal": prose(near)}
    entry = last_index(view.rows, description.entry)
    return {
        "title": view.title,
        "footer": "\n".join(view.footer),
        "above": "\n".join(near),
        "latest": "" if entry is None else prose(_paragraph(view.rows[entry:])),
    }


def _paragraph(rows: list[str]) -> list[str]:
    return rows[: rows.index("")] if "" in rows else rows


def _mode(description: Description, footer: str) -> Mode | None:
    return next((mode for mode, pattern in description.modes.items() if pattern.search(footer)), None)


def _match(rule: StateRule, regions: dict[str, str]) -> str | None:
    """The rule's note, which may be empty, if the rule applies."""
    note = rule.note or ""
    for region in ("title", "footer", "above", "latest", "modal"):
        if pattern := getattr(rule, region):
            if region not in regions or not (found := pattern.search(regions[region])):
                return None
            note = found.groupdict().get("note") or note
    return note
