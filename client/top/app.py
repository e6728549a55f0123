"""The Textual application. It shows the status and sends control requests, and decides nothing itself."""

import threading
from typing import ClassVar

from rich.text import Text
from textual import work
from textual.app import App, ComposeResult
from textual.binding import BindingType
from textual.coordinate import Coordinate
from textual.message import Message
from textual.widgets import DataTable, Footer, Static

from sentinel.client import daemon, wording
from sentinel.client.top import feed, panels
from sentinel.shared.errors import SentinelError
from sentinel.shared.protocol.control import Pause, Resume
from sentinel.shared.protocol.status import Status, Watched

OTHER_COLUMNS_WIDTH = 58


class Top(App[None]):
    CSS_PATH = "top.tcss"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [
        ("q", "quit", "Quit"),
        ("p", "pause_selected", "Pause or resume"),
        ("a", "pause_all", "Pause or resume all"),
    ]

    class Refreshed(Message):
        def __init__(self, snapshot: feed.Snapshot) -> None:
            super().__init__()
            self.snapshot = snapshot

    def __init__(self, subtitle: str = "") -> None:
        super().__init__()
        self._subtitle = subtitle
        self._status: Status | None = None
        self._entries: list[Watched] = []
        self._table: DataTable[Text] = DataTable(cursor_type="row", cursor_foreground_priority="renderable")

    def compose(self) -> ComposeResult:
        yield Static(id="summary")
        yield self._table
        yield Static(id="details")
        yield Static(id="recent")
        yield Footer()

    def on_mount(self) -> None:
        self._table.add_columns(*panels.COLUMNS)
        self.query_one("#recent").border_title = "Latest decisions"
        # Not a Textual worker, which quitting would wait for while the daemon hangs.
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        for snapshot in feed.snapshots():
            if not self.post_message(self.Refreshed(snapshot)):
                return

    def on_top_refreshed(self, message: Refreshed) -> None:
        self._status, recent, problem = message.snapshot
        summary = panels.summary(self._status, self._subtitle) if self._status else Text(str(problem), "yellow")
        self.query_one("#summary", Static).update(summary)
        self.query_one("#recent", Static).update(panels.recent(recent))
        self._fill_table(wording.most_urgent_first(self._status.watching) if self._status else [])
        self._show_details()

    def on_data_table_row_highlighted(self) -> None:
        self._show_details()

    def _selected(self) -> Watched | None:
        return self._entries[self._table.cursor_row] if self._table.cursor_row < len(self._entries) else None

    def _fill_table(self, entries: list[Watched]) -> None:
        """The selection stays on its agent when rows change places."""
        selected, table = self._selected(), self._table
        rows = [panels.row(entry, max(12, self.size.width - OTHER_COLUMNS_WIDTH)) for entry in entries]
        if len(rows) != table.row_count:
            table.clear().add_rows(rows)
        for number, cells in enumerate(rows):
            for column, cell in enumerate(cells):
                shown = table.get_cell_at(place := Coordinate(number, column))
                if (shown, shown.style) != (cell, cell.style):
                    table.update_cell_at(place, cell, update_width=True)
        self._entries = entries
        for number, entry in enumerate(entries):
            if selected and entry.agent_pid == selected.agent_pid and number != table.cursor_row:
                table.move_cursor(row=number)

    def _show_details(self) -> None:
        self.query_one("#details", Static).update(panels.details(self._selected()) if self._status else "")

    def action_pause_selected(self) -> None:
        if entry := self._selected():
            self._ask((Resume if entry.paused else Pause)(session=entry.session, pane_id=entry.pane_id))

    def action_pause_all(self) -> None:
        if self._status:
            self._ask(Resume() if self._status.paused else Pause())

    @work(thread=True)
    def _ask(self, command: Pause | Resume) -> None:
        try:
            daemon.ask(command)
        except SentinelError as error:
            self.notify(wording.inert(error), severity="error", markup=False)
