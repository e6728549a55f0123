"""How many of the waiting heavy jobs may start now. Pure, and first come, first served."""

from collections.abc import Sequence

from msgspec import Struct

from sentinel.shared.settings.model import Load
from sentinel.supervisor.aggregator.load.readings import Reading

RAMP_SECONDS = 5.0
"""A job this young may not show in the readings yet, so it is counted as one core and `RESERVED_BYTES`."""
RESERVED_BYTES = 1 << 30
REOPEN_MARGIN = 5.0
"""A ceiling that closed the gate must be this many points clear before it opens."""
CRITICAL_MARGIN = 10.0
CRITICAL_MEMORY = 95.0


class Gate(Struct, frozen=True):
    over_cpu: bool = False
    over_memory: bool = False
    easing: bool = False
    """It has been closed since the queue was last empty, so jobs leave one at a time."""


class Admission(Struct, frozen=True):
    gate: Gate
    count: int
    """How many start, from the front of the queue."""
    reason: str | None
    """Why the rest wait."""


def admit(gate: Gate, waiting: int, ages: Sequence[float], reading: Reading, limits: Load) -> Admission:
    """`ages` has the seconds since each running job was admitted."""
    over_cpu = _over(reading.cpu_percent, limits.cpu, gate.over_cpu)
    over_memory = _over(reading.memory_percent, limits.memory, gate.over_memory)
    gate = Gate(over_cpu, over_memory, easing=waiting > 0 and (gate.easing or over_cpu or over_memory))
    young = sum(age < RAMP_SECONDS for age in ages)
    for count in range(waiting):
        if reason := _refusal(gate, len(ages) + count, young + count, reading, limits):
            return Admission(gate, count, reason)
    return Admission(gate, waiting, None)


def _over(percent: float, ceiling: float, was_over: bool) -> bool:
    """A ceiling of 100 is no ceiling."""
    return ceiling < 100 and percent > (max(ceiling - REOPEN_MARGIN, ceiling / 2) if was_over else ceiling)


def _refusal(gate: Gate, running: int, young: int, reading: Reading, limits: Load) -> str | None:
    memory = f"memory is at {reading.memory_percent:.0f}% (ceiling {limits.memory:g}%)"
    if not running:
        # Other people's load must not hold the agents up for ever.
        critical = max(limits.memory, min(limits.memory + CRITICAL_MARGIN, CRITICAL_MEMORY))
        return memory if _over(reading.memory_percent, critical, False) else None
    if running >= limits.jobs:
        return f"{running} of {limits.jobs} heavy jobs are running"
    if gate.over_memory:
        return memory
    if gate.over_cpu:
        return f"CPU is at {reading.cpu_percent:.0f}% (ceiling {limits.cpu:g}%)"
    cpu_soon = reading.cpu_percent + young * 100 / reading.cores
    memory_soon = reading.memory_percent + young * 100 * RESERVED_BYTES / reading.memory_total_bytes
    if young and (gate.easing or _over(cpu_soon, limits.cpu, False) or _over(memory_soon, limits.memory, False)):
        return "the load of a job that has just started is not known yet"
    return None
