"""Made-up sentences whose words give their class away."""

import numpy as np

from turkseq.jobfile.spec import Item

FILLER = [f"word{n}" for n in range(60)]


def sentences(truth, seed=0, telling=2):
    rng = np.random.default_rng(seed)
    return [
        " ".join([*rng.choice(FILLER, 5), *(f"{'xyzvw'[k] * 3}{n}" for n in rng.integers(0, 4, telling))])
        for k in truth
    ]


def items_of(texts):
    return [Item(str(number), {"text": text}) for number, text in enumerate(texts)]
