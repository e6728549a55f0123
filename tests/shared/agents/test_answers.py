"""Screens of the real CLIs just after a dialog was answered, with earlier answers still in view."""

from pathlib import Path

import pytest

from sentinel.shared.agents.catalog import descriptions
from sentinel.shared.agents.model import Screen
from sentinel.shared.agents.screen import read

RECORDINGS = sorted(Path(__file__).with_name("answers").glob("*.txt"))


@pytest.mark.parametrize("recording", RECORDINGS, ids=lambda path: path.stem)
def test_the_latest_answer_is_read(recording):
    agent, _, answer = recording.stem.partition("-")
    reading = read(descriptions()[agent], Screen(text=recording.read_text(), width=60, height=24))
    assert reading.refused == (not answer.startswith("yes"))
