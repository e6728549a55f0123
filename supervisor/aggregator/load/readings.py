"""The machine's CPU and memory use."""

import os

import psutil
from msgspec import Struct

SMOOTHING = 0.5
"""The weight of the newest CPU sample, so that one spike does not close the queue."""


class Reading(Struct, frozen=True, kw_only=True):
    cpu_percent: float
    memory_percent: float
    memory_total_bytes: int
    cores: int


def take(previous: Reading | None) -> Reading:
    """CPU use is measured since the last call, so the first reading has none."""
    cpu = psutil.cpu_percent()
    memory = psutil.virtual_memory()
    return Reading(
        cpu_percent=round(SMOOTHING * cpu + (1 - SMOOTHING) * previous.cpu_percent, 1) if previous else 0.0,
        memory_percent=round(100 * (1 - memory.available / memory.total), 2),
        memory_total_bytes=memory.total,
        cores=previous.cores if previous else os.cpu_count() or 1,
    )
