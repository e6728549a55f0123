from math import inf

from sentinel.worker.sense.pace import QUIET, RECHECK, Output, Pace


def looks(output, seconds, working, every=0.1):
    """When a pane is captured that prints this again and again, and always reads the same."""
    pace, times = Pace(), []
    pace.looked(0, working=working, changed=True)
    for tick in range(1, round(seconds / every)):
        pace.heard(output, now := tick * every)
        if pace.due <= now + every / 2:
            times.append(now)
            pace.looked(now, working=working, changed=False)
    return times


def test_a_silent_pane_is_never_captured():
    pace = Pace()
    pace.looked(0, working=False, changed=True)
    assert pace.due == inf


def test_a_spinner_is_captured_only_as_a_precaution():
    assert len(looks(Output.REPAINT, 3.5 * RECHECK, working=True)) == 3


def test_a_blinking_title_is_never_captured():
    assert looks(Output.TITLE, 60, working=False) == []


def test_a_spinner_that_stops_is_captured():
    pace = Pace()
    pace.looked(0, working=True, changed=True)
    pace.heard(Output.SMALL, 5)
    assert pace.due == 5 + QUIET


def test_a_cue_is_captured_at_once_and_later_output_does_not_put_that_off():
    pace = Pace()
    pace.looked(0, working=True, changed=True)
    pace.heard(Output.CUE, 5)
    pace.heard(Output.SMALL, 5.001)
    assert pace.due == 5


def test_looks_that_find_nothing_become_rare():
    assert 25 <= len(looks(Output.SMALL, 60, working=False)) <= 35
    assert 55 <= len(looks(Output.CUE, 60, working=True)) <= 70
