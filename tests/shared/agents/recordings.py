"""The recorded screens, with their labels."""

import re
import tomllib
from pathlib import Path

from sentinel.shared.agents.catalog import descriptions
from sentinel.shared.agents.model import Screen
from sentinel.shared.agents.screen import read

SCREENS = Path(__file__).parent / "screens"
HOME, PROJECT = "/home/dev", "/home/dev/shop"
LABELS = {
    f"{file.parent.name}/{name}": label
    for file in sorted(SCREENS.glob("*/labels.toml"))
    for name, label in tomllib.loads(file.read_text(encoding="utf-8")).items()
}
DIALOGS = [name for name in LABELS if "/approval-" in name]


def agent_of(name):
    return descriptions()[name.partition("/")[0]]


def text_of(name):
    return (SCREENS / f"{name}.txt").read_text(encoding="utf-8")


def reading_of(name, swap=(), text=None):
    """Reads a recording, with each `(old, new)` in `swap` replaced, or reads `text` at the recording's size."""
    text = text_of(name) if text is None else text
    for old, new in swap:
        assert old in text
        text = text.replace(old, new)
    width, height = map(int, re.search(r"(\d+)x(\d+)$", name).groups())
    return read(agent_of(name), Screen(text=text, width=width, height=height, title=LABELS[name].get("title", "")))


def loosely(text):
    """Without the differences that no screen shows: the length of a run of blanks, and blanks that end a line."""
    return re.sub(r"(?<!\\) $", "", re.sub(r"(?<!\\)[ \t]+", " ", text), flags=re.MULTILINE).strip()
