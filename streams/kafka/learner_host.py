"""The learner between Kafka records: stored state and transitions in, records to write out.

A worker runs this module as a child process, so that training never delays a decision. It reads
calls on standard input, answers on standard output, and ends when the worker's end closes.
"""

import os
import pickle
import signal
import struct
import sys
from dataclasses import replace
from typing import NamedTuple

import orjson

from agent.arrays import FormatError
from agent.batch import TASKS
from agent.checkpoint import Checkpoint, Policy
from streams import state, transitions
from streams.controls import Controls
from streams.garbage import seldom_collected
from streams.homes import Homes, Split
from streams.kafka.settings import Connection
from streams.learner import Learner
from streams.outputs import Update, dead_letter
from streams.settings import Service

LENGTH = struct.Struct("!Q")
# Beside a key for each task's policy, the policies topic holds the learner's watermark.
PROGRESS = b"progress"
MODEL, _WINDOWS = b"model", b"windows"

Writes = list[tuple[str, int, list[state.Change]]]


class Start(NamedTuple):
    connection: Connection
    service: Service
    partitions: int
    # For when Kafka holds no model, or one for other tiers. None where the published one fits.
    checkpoint: Checkpoint | None


class LearnerHost:
    def __init__(self, start: Start) -> None:
        self._start = start
        self._topic = start.connection.topic

    def restore(self, records: dict[bytes, bytes]) -> tuple[int, Writes]:
        """Return the offset to read from, and the records that publish a first policy."""
        _, service, partitions, fresh = self._start
        stored = Checkpoint.from_bytes(records[MODEL]) if MODEL in records else None
        if stored and service.fits(stored.tiers, stored.window_minutes):
            checkpoint = stored
        elif fresh is None or (records and stored is None):
            raise FormatError("is missing, or does not fit the published policy")
        else:
            version = max(stored.versions.values()) + 1 if stored else 0
            checkpoint = replace(fresh, versions=dict.fromkeys(TASKS, version))
        self._learner = Learner(service, checkpoint, partitions)
        self._homes = Homes()
        try:
            if stored:
                self._learner.windows.restore(state.read(records[_WINDOWS]))
            for key in records.keys() - {MODEL, _WINDOWS}:
                _, task, zone_id = orjson.loads(key)
                self._homes.restore(task, zone_id, state.read(records[key]))
        except FormatError:
            raise
        except (LookupError, TypeError, ValueError) as error:
            raise FormatError("is damaged") from error
        policies = [] if checkpoint is stored else [checkpoint.policy(task) for task in TASKS]
        return self._learner.windows.oldest_offset, self._publish(policies) if policies else []

    def obey(self, controls: Controls) -> None:
        self._learner.controls = controls

    def work(self, records: list[tuple[int, bytes]]) -> tuple[list[Update], list[Split], Writes]:
        topic, windows = self._topic, self._learner.windows
        before, lessons, splits = windows.watermark.window, [], []
        for offset, raw in records:
            entry = transitions.decode(raw)
            if isinstance(entry, transitions.Residents):
                splits += self._homes.receive(entry)
            lessons += self._learner.receive(offset, entry)
        moved = list(self._homes.changes())
        if not (lessons or moved) and windows.watermark.window == before:
            return [], [], []
        updates = [update for update, _ in lessons]
        writes = self._publish([policy for update, policy in lessons if update["epochs"]])
        letters: list[state.Change] = []
        for zone_id, reason, partition, offset in splits:
            letter = dead_letter(reason, topic("events"), partition, offset, zone_id.encode(), None)
            letters.append((zone_id.encode(), state.encode(letter)))
        writes += [
            (topic("learner-state"), 0, moved),
            (topic("updates"), 0, [(u["task"].encode(), state.encode(u)) for u in updates]),
            (topic("dead-letters"), 0, letters),
        ]
        return updates, splits, writes

    def _publish(self, policies: list[Policy]) -> Writes:
        """Every version goes to the history. Workers and a restart need only the last."""
        topic, windows = self._topic, self._learner.windows
        history: list[state.Change] = []
        latest = {PROGRESS: state.stored({"watermark": windows.watermark.window})}
        for policy in policies:
            latest[policy.task.encode()] = raw = policy.to_bytes()
            history.append((f"{policy.task}/{policy.version}".encode(), raw))
        own = {_WINDOWS: state.stored(windows.state())}
        if policies:
            own[MODEL] = self._learner.checkpoint.to_bytes()
        return [
            (topic("policy-history"), 0, history),
            (topic("policies"), 0, list(latest.items())),
            (topic("learner-state"), 0, list(own.items())),
        ]


@seldom_collected()
def _serve() -> None:
    # The worker decides when to stop: a Ctrl-C at the terminal reaches both processes.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    calls, answers = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    start = pickle.load(calls)
    host = LearnerHost(start)
    if start.service.learn:
        # Imported now, so that taking over the learner's partition does not wait for it.
        import agent.learners.build  # noqa: F401
    while True:
        method, argument = pickle.load(calls)
        try:
            result = getattr(host, method)(argument)
        except FormatError as error:
            result = error
        raw = pickle.dumps(result)
        answers.write(LENGTH.pack(len(raw)) + raw)
        answers.flush()


if __name__ == "__main__":
    try:
        _serve()
    except (EOFError, BrokenPipeError, pickle.UnpicklingError):
        os._exit(0)
