"""Predicts each letter of Python's built-in help from the letters before it."""

import json
import math
import os
from collections import Counter
from pydoc_data.topics import topics


def train(order: str = "2", smoothing: str = "1") -> None:
    """OCI passes every argument as text."""
    size, prior = int(order), float(smoothing)
    text = " ".join(" ".join(sorted(topics.values())).split())[:100_000]
    runs = [text[i : i + size] for i in range(len(text) - size)]
    seen, held_out = runs[:80_000], runs[80_000:]

    counts = Counter(seen)
    contexts = Counter(run[:-1] for run in seen)
    letters = len(set(text))
    loss = -sum(
        math.log((counts[run] + prior) / (contexts[run[:-1]] + prior * letters))
        for run in held_out
    ) / len(held_out)

    os.makedirs("output", exist_ok=True)
    with open("output/counts.json", "w") as file:
        json.dump(counts, file)
    print(f"| End of training | test loss {loss:5.2f} | test ppl {math.exp(loss):8.2f}")
