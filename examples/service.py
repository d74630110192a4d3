"""A scoring service that learns from feedback, checkpoints itself, and swaps models while it runs.

    pip install fastapi uvicorn
    MODEL=model.npz uvicorn examples.service:app

One model learns. Requests are scored by a snapshot of it, which needs no lock and is replaced at
each checkpoint. Run one such process: forked workers that each learned would drift apart. To score
on more cores, start others with READ_ONLY=1; they follow the checkpoint file.
"""

import logging
import os
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from fastapi import FastAPI, HTTPException, Request
from fastapi.responses import JSONResponse
from pydantic import BaseModel

import winnowkit

CHECKPOINT = Path(os.environ.get("MODEL", "model.npz"))
CANDIDATE = CHECKPOINT.with_suffix(".next.npz")  # where a retrained model is put for /swap
SECONDS_BETWEEN_CHECKPOINTS = float(os.environ.get("CHECKPOINT_SECONDS", "10"))
READ_ONLY = os.environ.get("READ_ONLY") == "1"

Record = dict[str, float | str | None]


class Feedback(BaseModel):
    record: Record
    label: str


def new_model() -> Any:
    return winnowkit.AdaptivePerceptron(
        features=winnowkit.Features(text=["text"]),
        halflife=100_000,
        limits=winnowkit.Limits(max_features=1_000_000, max_classes=100, when_full="skip"),
    )


class Service:
    def __init__(self) -> None:
        self.learner = winnowkit.load(CHECKPOINT) if CHECKPOINT.exists() else new_model()
        self.served = self.learner.snapshot() if CHECKPOINT.exists() else None
        # The model is safe without it. It keeps an old checkpoint from overwriting a swap.
        self.publishing = threading.Lock()

    def checkpoint(self) -> None:
        with self.publishing:
            if READ_ONLY and CHECKPOINT.exists():
                self.served = winnowkit.load(CHECKPOINT).snapshot()
            elif hasattr(self.learner, "n_seen_"):
                self.learner.save(CHECKPOINT)
                self.served = self.learner.snapshot()

    def swap(self) -> None:
        candidate = winnowkit.load(CANDIDATE)  # a damaged file stops here, and changes nothing
        if not (hasattr(candidate, "learn_one") and hasattr(candidate, "predict_proba")):
            raise ValueError("the new model must be an online classifier with probability=True")
        with self.publishing:
            self.learner = candidate
        self.checkpoint()

    def keep_checkpointing(self, stop: threading.Event) -> None:
        while not stop.wait(SECONDS_BETWEEN_CHECKPOINTS):
            try:
                self.checkpoint()
            except (OSError, ValueError):
                logging.exception("the checkpoint failed; the last one is still whole")


@asynccontextmanager
async def lifespan(app: FastAPI) -> AsyncIterator[None]:
    stop = threading.Event()
    timer = threading.Thread(target=service.keep_checkpointing, args=[stop])
    timer.start()
    yield
    stop.set()
    timer.join()
    service.checkpoint()


service = Service()
app = FastAPI(lifespan=lifespan)


@app.exception_handler(ValueError)
@app.exception_handler(OverflowError)
def refuse(request: Request, error: Exception) -> JSONResponse:
    """Bad input has changed nothing, so it is only the caller's problem."""
    return JSONResponse({"detail": str(error)}, status_code=422)


def require_writer() -> None:
    if READ_ONLY:
        raise HTTPException(405, "this process only scores")


@app.post("/score")
def score(record: Record) -> dict[str, Any]:
    served = service.served
    if served is None:
        raise HTTPException(503, "no model has been published yet")
    probabilities = served.predict_proba_one(record)
    return {
        "label": max(probabilities, key=probabilities.__getitem__),
        "probabilities": probabilities,
    }


@app.post("/feedback")
def feedback(item: Feedback) -> dict[str, float]:
    require_writer()
    learner = service.learner
    learner.learn_one(item.record, item.label)
    return {"seen": learner.n_seen_, "recent_error": learner.recent_error_}


@app.post("/checkpoint", status_code=204)
def checkpoint() -> None:
    service.checkpoint()


@app.post("/swap", status_code=204)
def swap() -> None:
    require_writer()
    if not CANDIDATE.exists():
        raise HTTPException(404, f"put the new model in {CANDIDATE.name} first")
    service.swap()
