import random

import pytest

from sentinel.shared.settings.model import Load
from sentinel.supervisor.aggregator.load.readings import Reading
from sentinel.supervisor.aggregator.load.scheduler import Gate, admit

LIMITS = Load(cpu=80, memory=80, jobs=4)
OLD, OPEN = 60, Gate()


def reading(cpu=10, memory=10, cores=32, gib=128):
    return Reading(cpu_percent=cpu, memory_percent=memory, memory_total_bytes=gib << 30, cores=cores)


def test_it_fills_the_free_slots():
    admission = admit(OPEN, 9, [OLD], reading(), LIMITS)
    assert (admission.count, admission.reason) == (3, "4 of 4 heavy jobs are running")


@pytest.mark.parametrize(("load", "word"), [({"cpu": 81}, "CPU"), ({"memory": 81}, "memory")])
def test_a_ceiling_holds_all_but_the_first_job(load, word):
    admission = admit(OPEN, 3, [], reading(**load), LIMITS)
    assert admission.count == 1
    assert admission.reason == f"{word} is at 81% (ceiling 80%)"


def test_critical_memory_holds_even_the_first():
    assert admit(OPEN, 1, [], reading(memory=91), LIMITS).count == 0


def test_a_ceiling_of_100_is_none():
    assert admit(OPEN, 9, [], reading(cpu=100, memory=99, cores=1), Load(cpu=100, memory=100, jobs=4)).count == 4


def test_jobs_just_admitted_count_before_the_readings_show_them():
    assert admit(OPEN, 4, [], reading(cpu=10, cores=2), LIMITS).count == 2
    assert admit(OPEN, 4, [], reading(memory=60, gib=4), LIMITS).count == 1


def test_it_reopens_lower_and_one_at_a_time():
    gate = admit(OPEN, 3, [OLD], reading(cpu=90), LIMITS).gate
    assert admit(gate, 3, [OLD], reading(cpu=78), LIMITS).count == 0
    eased = admit(gate, 3, [OLD], reading(cpu=20), LIMITS)
    assert eased.count == 1
    assert admit(eased.gate, 2, [OLD, 1], reading(cpu=20), LIMITS).count == 0
    assert admit(eased.gate, 2, [OLD, OLD], reading(cpu=20), LIMITS).count == 1
    assert not admit(eased.gate, 0, [OLD], reading(cpu=20), LIMITS).gate.easing


@pytest.mark.parametrize("seed", range(20))
def test_under_any_outside_load_every_job_runs_and_never_too_many(seed):
    dice, gate, waiting, running = random.Random(seed), OPEN, 40, []
    for now in range(2000):
        running = [(start, end) for start, end in running if end > now]
        load = reading(cpu=dice.uniform(40, 100), memory=dice.uniform(50, 89))
        admission = admit(gate, waiting, [now - start for start, _ in running], load, LIMITS)
        gate, waiting = admission.gate, waiting - admission.count
        running += [(now, now + dice.randint(1, 30)) for _ in range(admission.count)]
        assert len(running) <= LIMITS.jobs
    assert waiting == 0
