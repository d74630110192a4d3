"""A scoring service that learns from feedback in every worker, and swaps models while it runs.

    pip install fastapi uvicorn
    MODEL=models/spam uvicorn examples.service:app --workers 4

For several machines, also set JOURNAL=redis://host/0. docs/workers.md is the guide.
"""

import os
from pathlib import Path
from typing import Any

from fastapi import FastAPI, HTTPException, Request
from fastapi.responses import JSONResponse
from pydantic import BaseModel

import winnowkit

FOLDER = Path(os.environ.get("MODEL", "model"))
CANDIDATE = FOLDER / "next.npz"  # where a retrained model is put for /swap

app = FastAPI()
model = winnowkit.SharedModel(
    FOLDER,
    winnowkit.AdaptivePerceptron(
        features=winnowkit.Features(text=["text"]),
        halflife=100_000,
        limits=winnowkit.Limits(max_features=1_000_000, max_classes=100, when_full="skip"),
    ),
    journal=os.environ.get("JOURNAL"),
)


class Feedback(BaseModel):
    record: dict[str, Any]
    label: str


@app.exception_handler(ValueError)
@app.exception_handler(OverflowError)
@app.exception_handler(OSError)
def refuse(request: Request, error: Exception) -> JSONResponse:
    """Bad input is the caller's problem. A full disk, or Redis being down, is ours."""
    return JSONResponse({"detail": str(error)}, 503 if isinstance(error, OSError) else 422)


@app.post("/score")
async def score(record: dict[str, Any]) -> dict[str, Any]:
    probabilities = model.predict_proba_one(record)  # it never waits, so it needs no thread
    if not probabilities:
        raise HTTPException(503, "the model has learned nothing yet")
    return {"label": max(probabilities, key=probabilities.get), "probabilities": probabilities}


@app.post("/feedback", status_code=204)
def feedback(item: Feedback) -> None:
    model.learn_one(item.record, item.label)


@app.post("/swap", status_code=204)
def swap() -> None:
    if not CANDIDATE.exists():
        raise HTTPException(404, f"put the new model in {CANDIDATE.name} first")
    candidate = winnowkit.load(CANDIDATE)  # a damaged file stops here, and changes nothing
    if not (hasattr(candidate, "learn_one") and hasattr(candidate, "predict_proba")):
        raise ValueError("the new model must be an online classifier with probability=True")
    model.replace(candidate)


@app.get("/status")
def status() -> dict[str, int]:
    lag, seen = model.lag_, getattr(model, "n_seen_", 0)
    return {"worker": os.getpid(), "lag": lag, "seen": seen, "rejected": model.n_rejected_}
