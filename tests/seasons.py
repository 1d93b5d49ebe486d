"""Small synthetic seasons of IFCB bins."""

import numpy as np
import pandas as pd

CLASSES = ["Alpha", "Alpha_long", "Beta"]


def write_bin(folder, name, size=40, ml=4.0, classes=CLASSES, header=""):
    """Write the scores and the raw files, and return the scores by ROI number."""
    rng = np.random.default_rng(list(name.encode()))
    scores = pd.DataFrame(rng.dirichlet([0.5] * len(classes), size).round(5), columns=classes)
    scores.index = pd.RangeIndex(2, size + 2, name="roi")
    folder.mkdir(parents=True, exist_ok=True)
    scores.to_csv(folder / f"{name}.prob.csv")
    inhibited = 1200 - 240 * ml
    (folder / f"{name}.hdr").write_text(f"runTime: 1200\ninhibitTime: {inhibited}\n{header}")
    lines = [
        [at, *[0] * 12, 0, 0, 4 * (at > 0), 3, 12 * max(at - 1, 0), 0, 0, 0, 0, 1200, inhibited]
        for at in range(size + 1)
    ]
    pd.DataFrame(lines).to_csv(folder / f"{name}.adc", header=False, index=False)
    (folder / f"{name}.roi").write_bytes(rng.bytes(12 * size))
    return scores


def write_season(root):
    """Two bins on each of four days, with a gap before the last."""
    names = [f"D202405{day:02}T{hour:02}0000_IFCB9" for day in (4, 5, 6, 20) for hour in (1, 13)]
    return {
        name: write_bin(root / "2024" / name[:9], name, 30 + 5 * at, 2 + at / 4)
        for at, name in enumerate(names)
    }


def counted(scores):
    return scores.idxmax(axis=1).value_counts().to_dict()


def nonzero(counts):
    return {name.replace("Unclassified", "unclassified"): n for name, n in counts.items() if n}
