"""A generated log of ad impressions, whose true chances of a click are known."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.special import expit

# Each field's number of ids, the exponent of their Zipf law, and the deviation of their effects.
_ID_FIELDS = {
    "visitor": (150_000, 0.85, 0.45),
    "publisher": (8000, 1.1, 0.5),
    "campaign": (400, 1.0, 0.55),
    "region": (60, 1.0, 0.25),
    "slot": (8, 0.7, 0.35),
    "device": (5, 1.2, 0.3),
}
_TOPICS, _TOPICS_PER_PAGE = 500, 2.5
_MIDNIGHT, _WEEK = 1_767_571_200, 7 * 86_400


def impressions(n: int, seed: int = 0) -> tuple[list[dict[str, float]], NDArray[np.float64]]:
    """Return flat features, which every learner takes as they are, and each event's true score.

    No linear model reaches the truth: a campaign's effect depends on the slot, and the bid's
    levels off.
    """
    rng = np.random.default_rng(seed)
    events: list[dict[str, float]] = [{} for _ in range(n)]
    scores = np.zeros(n)

    def add_ids(field: str, rows: Any, size: int, exponent: float, deviation: float) -> Any:
        popularity = np.arange(1, size + 1) ** -exponent
        ids = rng.choice(size, len(rows), p=popularity / popularity.sum())
        rows, ids = np.unique([rows, ids], axis=1)
        np.add.at(scores, rows, rng.normal(0, deviation, size)[ids])
        for row, value in zip(rows.tolist(), ids.tolist(), strict=True):
            events[row][f"{field}={value}"] = 1
        return ids

    rows = np.arange(n)
    ids = {field: add_ids(field, rows, *law) for field, law in _ID_FIELDS.items()}
    add_ids("topic", rows.repeat(rng.poisson(_TOPICS_PER_PAGE, n)), _TOPICS, 0.9, 0.3)
    pairs = rng.normal(0, 0.6, (_ID_FIELDS["campaign"][0], _ID_FIELDS["slot"][0]))
    scores += pairs[ids["campaign"], ids["slot"]]

    hours = rows * 7 * 24 // n % 24
    bids, recencies = rng.normal(size=(2, n))
    is_returning = rng.random(n) < 0.7
    scores += 0.35 * np.cos(2 * np.pi * (hours - 20) / 24) + 0.7 * np.tanh(bids)
    scores += np.where(is_returning, 0.3 * recencies, -0.4)
    for i, event in enumerate(events):
        event |= {f"hour={hours[i]}": 1, "bid": float(bids[i])}
        event |= {"recency": float(recencies[i])} if is_returning[i] else {"first_visit": 1}
    return events, scores


def clicks(scores: NDArray[Any], rate: float, seed: int = 1) -> tuple[list[int], NDArray[Any]]:
    """Return 0/1 labels and their true chances, whose mean is `rate`."""
    offset = brentq(lambda b: expit(scores + b).mean() - rate, -30, 30)
    chances = expit(scores + offset)
    return np.random.default_rng(seed).binomial(1, chances).tolist(), chances


def as_logged(events: Sequence[Mapping[str, float]]) -> Iterator[dict[str, Any]]:
    """Turn impressions into what a server logs: nested, with integer ids and skewed amounts."""
    for i, event in enumerate(events):
        pairs = [name.split("=") for name in event if "=" in name]
        # Scattered, or an id's size would give away how popular it is.
        ids = {field: int(value) * 48_271 % 999_983 for field, value in pairs}
        days = round(math.exp(2 + event["recency"]), 2) if "recency" in event else None
        yield {
            "at": _MIDNIGHT + i * _WEEK // len(events),
            "visitor": {"id": ids["visitor"], "region": f"r{ids['region']}", "days_away": days},
            "device": f"d{ids['device']}",
            "page": {
                "publisher": f"p{ids['publisher']}.example",
                "slot": f"s{ids['slot']}",
                "topics": [f"t{value}" for field, value in pairs if field == "topic"],
            },
            "ad": {"campaign": ids["campaign"], "bid": round(math.exp(event["bid"]), 3)},
        }


def hand_encoded(event: Mapping[str, Any]) -> dict[str, float]:
    """Return the flat features that an expert would make of a logged event, one cross included."""
    visitor, page, ad = event["visitor"], event["page"], event["ad"]
    features = {
        f"hour={event['at'] // 3600 % 24}": 1,
        f"visitor={visitor['id']}": 1,
        f"region={visitor['region']}": 1,
        f"device={event['device']}": 1,
        f"publisher={page['publisher']}": 1,
        f"slot={page['slot']}": 1,
        f"campaign={ad['campaign']}": 1,
        f"cross={ad['campaign']}^{page['slot']}": 1,
        "bid": math.log(ad["bid"]),
    }
    for topic in page["topics"]:
        features[f"topic={topic}"] = 1
    if visitor["days_away"] is None:
        features["first_visit"] = 1
    else:
        features["recency"] = math.log(visitor["days_away"]) - 2
    return features
