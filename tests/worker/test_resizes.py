from sentinel.worker.sense.resizes import Resizes

WIDE, NARROW = (120, 40), (60, 40)


def test_a_shrunken_pane_is_doubted_until_the_agent_repaints():
    resizes = Resizes()
    assert not resizes.doubt(WIDE, 0, piped=True)
    assert resizes.doubt(NARROW, 1, piped=True)
    assert resizes.doubt(NARROW, 99, piped=True)
    resizes.painted()
    assert not resizes.doubt(NARROW, 100, piped=True)


def test_a_repaint_may_be_for_an_earlier_size_so_time_must_pass_too():
    resizes = Resizes()
    resizes.doubt(WIDE, 0, piped=True)
    resizes.painted()
    assert resizes.doubt(NARROW, 1, piped=True)
    assert resizes.doubt(NARROW, 1.9, piped=True)
    assert not resizes.doubt(NARROW, 2, piped=True)


def test_without_a_pipe_time_alone_decides():
    resizes = Resizes()
    assert [bool(resizes.doubt(size, now, piped=False)) for size, now in [(WIDE, 0), (NARROW, 1), (NARROW, 3)]] == [
        0,
        1,
        0,
    ]
