"""Kills workers that give feedback, and finds what was lost. The benchmark does it for longer.

Each example has a name of its own, so the model shows which it learned, and in what order. Every
worker imports this module, so it must be quick to import.
"""

import os
import random
import subprocess
import sys
import time
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import winnowkit


class Outcome(NamedTuple):
    n_acknowledged: int
    n_lost: int
    n_doubled: int
    is_exact: bool


def _numbered_example(name: str) -> tuple[dict[str, float], int]:
    rng = random.Random(name)
    return {name: 1.0, "a": rng.gauss(), "b": rng.gauss()}, rng.randrange(3)


def give_feedback_until_killed(folder: str, life: str, journal: str, max_backlog: str) -> None:
    """It adds a byte to a file for each example that is acknowledged."""
    model = winnowkit.SharedModel(
        folder, winnowkit.AdaptivePerceptron(), journal or None, max_backlog=int(max_backlog)
    )
    receipts = os.open(f"{folder}.receipts-{life}", os.O_WRONLY | os.O_CREAT)
    for number in count():
        while True:
            try:
                model.learn_one(*_numbered_example(f"{life}:{number}"))
                break
            except OSError as error:
                if "the journal is full" not in str(error):
                    raise
                time.sleep(0.01)
        os.write(receipts, b".")


def kill_workers(
    folder: Path,
    n_kills: int,
    *,
    n_workers: int = 4,
    journal: str | None = None,
    max_backlog: int = 1 << 22,
) -> Outcome:
    """With a `journal`, the workers are on two machines, which is to say in two folders."""
    folders = [folder, folder.with_suffix(".second")] if journal else [folder]
    rng, receipts, workers = random.Random(0), [], {}
    program = f"import sys, {__name__} as m; m.give_feedback_until_killed(*sys.argv[1:])"

    def start(slot: int) -> None:
        place, life = folders[slot % len(folders)], len(receipts)
        receipts.append(Path(f"{place}.receipts-{life}"))
        arguments = map(str, (place, life, journal or "", max_backlog))
        command = [sys.executable, "-c", program, *arguments]
        workers[slot] = subprocess.Popen(command, cwd=Path(__file__).parents[2])

    def wait_until_open(n_lives: int) -> None:
        while not all(path.exists() for path in receipts[-n_lives:]):
            if any(worker.poll() is not None for worker in workers.values()):
                raise RuntimeError("a worker failed")
            time.sleep(0.01)

    try:
        for slot in range(n_workers):
            start(slot)
        wait_until_open(n_workers)
        for _ in range(n_kills):
            time.sleep(rng.uniform(0, 0.2))
            slot = rng.randrange(n_workers)
            workers[slot].kill()
            workers[slot].wait()
            start(slot)
            wait_until_open(1)
    finally:
        for worker in workers.values():
            worker.kill()
            worker.wait()

    acknowledged = {
        f"{life}:{number}"
        for life, path in enumerate(receipts)
        for number in range(path.stat().st_size)
    }
    snapshots = [_caught_up(place, journal, max_backlog) for place in folders]
    learned = [name for name in snapshots[0].feature_names_in_ if ":" in name]
    alone = winnowkit.AdaptivePerceptron()
    for name in learned:
        alone.learn_one(*_numbered_example(name))
    probes = [_numbered_example(name)[0] for name in learned]
    expected = alone.decision_function(probes)
    is_exact = all(np.array_equal(each.decision_function(probes), expected) for each in snapshots)
    n_lost, n_doubled = len(acknowledged.difference(learned)), snapshots[0].n_seen_ - len(learned)
    return Outcome(len(acknowledged), n_lost, n_doubled, is_exact)


def _caught_up(folder: Path, journal: str | None, max_backlog: int) -> Any:
    with winnowkit.SharedModel(folder, journal=journal, max_backlog=max_backlog) as model:
        model.sync(600)
        return model.snapshot()
