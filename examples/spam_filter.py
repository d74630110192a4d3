"""A spam filter that starts knowing nothing, and learns from each message's verdict.

    python examples/spam_filter.py SMSSpamCollection.tsv filter.wk

Each line of the file is ``ham`` or ``spam``, a tab, and a message, as in the SMS Spam Collection
of Almeida and Gómez Hidalgo. A second run goes on from the saved filter.
"""

import argparse
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import winnowkit


def open_filter(path: Path) -> Any:
    if path.exists():
        return winnowkit.load(path)
    features = winnowkit.Features(text=["text"])
    return winnowkit.AdaptivePerceptron(features=features, classes=["ham", "spam"])


def read_messages(path: Path) -> Iterator[tuple[dict[str, str], str]]:
    with path.open(encoding="utf-8") as lines:
        for line in lines:
            verdict, _, text = line.partition("\t")
            yield {"text": text}, verdict


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description="Filter messages, learning from each verdict.")
    parser.add_argument("messages", type=Path)
    parser.add_argument("model", type=Path)
    arguments = parser.parse_args(argv)

    model = open_filter(arguments.model)
    seen, blocked = Counter[str](), Counter[str]()
    for message, verdict in read_messages(arguments.messages):
        seen[verdict] += 1
        blocked[verdict] += model.predict_one(message) == "spam"
        model.learn_one(message, verdict)
    model.save(arguments.model)

    for verdict in ("spam", "ham"):
        print(f"{verdict} blocked: {blocked[verdict]} of {seen[verdict]}")
    message = {"text": "Txt WIN to claim your free prize"}
    print(f"{message['text']!r} is {model.predict_one(message)}:")
    for word, contribution in model.explain_one(message, top=3).items():
        print(f"  {contribution:+.2f} {word}")


if __name__ == "__main__":
    main()
