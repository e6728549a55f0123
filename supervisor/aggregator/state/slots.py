"""The heavy jobs that hold a slot. They are stored, or a new aggregator would give the same slots out again."""

import sqlite3

import msgspec

from sentinel.supervisor.aggregator.load.jobs import Job


class Slots:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        rows = database.execute("SELECT request_id, job FROM jobs")
        self.jobs = {request_id: msgspec.json.decode(job, type=Job) for request_id, job in rows}

    def put(self, request_id: str, job: Job) -> None:
        with self._database:
            self._database.execute("REPLACE INTO jobs VALUES (?, ?)", [request_id, msgspec.json.encode(job).decode()])
        self.jobs[request_id] = job

    def release(self, request_id: str) -> Job | None:
        if job := self.jobs.pop(request_id, None):
            with self._database:
                self._database.execute("DELETE FROM jobs WHERE request_id = ?", [request_id])
        return job
