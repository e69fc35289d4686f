#!/usr/bin/env python3
"""Serves `sentiment`, which topology.yaml calls for each line of a review.

drpc deploy --name model --program examples/python/worker.py
drpc deploy examples/python/topology.yaml
drpc execute review $'Great food, friendly staff.\\nSlow service.'
"""

import re

import drpc

WEIGHTS = {"great": 2, "friendly": 1, "good": 1, "slow": -1, "bad": -1, "awful": -2}

worker = drpc.Worker()


@worker.batch("sentiment", repeatable=True)
def sentiment(sentences: list[str]) -> list[int]:
    """Gets every sentence that is waiting, from all callers. A real model would score them in one pass."""
    return [sum(WEIGHTS.get(word, 0) for word in re.findall(r"\w+", sentence.lower())) for sentence in sentences]


if __name__ == "__main__":
    worker.run()
