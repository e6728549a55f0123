from sentinel.supervisor.keeper.restarts import PERIOD, Restarts, after_crash


def test_at_once_then_slower_then_a_rest():
    restarts, now, waits = Restarts(), 0.0, []
    while not restarts.exhausted:
        restarts = after_crash(restarts, now, rest=60)
        waits.append(restarts.not_before - now)
        now = restarts.not_before
    assert waits == [0, 0.25, 0.5, 1, 2, 60]


def test_old_crashes_are_forgiven():
    restarts = Restarts()
    for number in range(20):
        restarts = after_crash(restarts, number * PERIOD, rest=60)
        assert restarts.not_before == number * PERIOD
