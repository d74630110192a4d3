"""A local Dask cluster, and what can be measured on it."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from distributed import Client, LocalCluster, SchedulerPlugin


@contextmanager
def local_client(n_workers: int) -> Iterator[Client]:
    with (
        LocalCluster(
            n_workers=n_workers,
            threads_per_worker=1,
            memory_limit=None,
            silence_logs="CRITICAL",
            processes=True,
            host="127.0.0.1",
            dashboard_address=None,
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


def bytes_between_workers(client: Client) -> int:
    """All that the workers have fetched from each other so far."""
    totals = client.run(
        lambda dask_worker: sum(t["total"] for t in dask_worker.transfer_incoming_log)
    )
    return sum(totals.values())


class WorkerKiller(SchedulerPlugin):
    """Kills the worker that finishes the n-th pass over a shard, before anyone has its result."""

    name = "worker-killer"

    def __init__(self, client: Client, n_passes: int) -> None:
        self.processes, self.n_passes = client.run(os.getpid), n_passes

    def transition(self, key: Any, start: str, finish: str, *args: Any, **details: Any) -> None:
        if (start, finish) == ("processing", "memory") and "pass-" in str(key):
            self.n_passes -= 1
            if self.n_passes == 0:
                os.kill(
                    self.processes[details["worker"]], getattr(signal, "SIGKILL", signal.SIGTERM)
                )
