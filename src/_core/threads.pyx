"""The only place where threads start. None outlives the call."""


def run_together(workers):
    """Call each worker on its own thread, the first on this one. If one fails, cancel them all."""
    if len(workers) == 1:
        workers[0]()
        return

    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(len(workers) - 1, "winnowkit") as pool:
        try:
            futures = [pool.submit(worker) for worker in workers[1:]]
            workers[0]()
            for future in futures:
                future.result()
        except BaseException:
            for worker in workers:
                worker.cancel()
            raise
