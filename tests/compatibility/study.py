"""A synthetic study for what came with release b9c6123: folds, ``dashboard.yaml`` and plankton.

Its files are written without NumPy, whose random streams may change between versions.
"""

import csv
import random

DASHBOARD_FILE = """\
version: 1
pattern: "{encoder}/{cohort}/fold_{fold}.csv"
names: {net_a: Net A}
class_map: groups.csv
class_column: class
group_column: family
columns:
  "net_*/*/*.csv": {label: dx, scores: [s0, s1, s2], class_names: [x, y, z], ignore_label: skip}
"""
BINS = ("D20240504T010000_IFCB9", "D20240504T130000_IFCB9", "D20240505T010000_IFCB9")

#: Each begins with the command and the folder that it opens.
COMMANDS = (
    "table folds -m auroc -m accuracy",
    "table folds -m macro_f1 --rows encoder --columns cohort --slice site=north",
    "runs folds",
    "compare folds -m kappa --run net_a/inner/fold_0.csv --run net_b/inner/fold_0.csv",
    "counts season",
    "counts season --per day --decision sykepic",
)
CALLS = (
    "folds.summary_table('pr_auc', rows='encoder')",
    "folds.runs()",
    "season.counts('week')",
)
#: Names in braces stand for run ids.
LINKS = (
    "folds/table?metric=auroc&show=accuracy&rows=encoder&columns=cohort&over=fold&column=inner",
    "folds/table?metric=accuracy&groups=-&where=cohort:outer",
    "folds/compare?metric=accuracy&row={net_a}&row={net_b}&where=cohort:inner",
    "folds/confusion?run={net_a}&pool=folds",
    "folds/runs?pool=folds&metric=accuracy&where=cohort:inner&order=ranking:name",
    "folds/confusion?run={net_b}&read={net_b}:ignore_label:z&groups=-",
    "season/counts?per=day&cut=none&classes=Beta",
    "season/counts?per=bin&decision=whoi&period=D20240504T130000_IFCB9&label=Alpha",
)


def write_study(root):
    """Write two encoders' folds on two cohorts, and three bins with a lab's labels."""
    rng = random.Random(1)
    for cohort in ("inner", "outer"):
        for fold in range(3):
            for encoder, skill in (("net_a", 0.6), ("net_b", 0.2)):
                rows = [["slide", "patient", "site", "dx", "s0", "s1", "s2"]]
                for at in range(36):
                    weights = [rng.random() + skill * (code == at // 2 % 3) for code in range(3)]
                    label = "xyz"[at // 2 % 3] if at else "skip"
                    names = f"{cohort}{fold}s{at}", f"{cohort}{fold}p{at // 2}"
                    site = "north" if at < 18 else "south"
                    rows.append([*names, site, label, *(w / sum(weights) for w in weights)])
                write_rows(root / "folds" / encoder / cohort / f"fold_{fold}.csv", rows)
    groups = [["class", "family"], ["x", "first"], ["y", "first"], ["z", "second"]]
    write_rows(root / "folds" / "groups.csv", groups)
    (root / "folds" / "dashboard.yaml").write_text(DASHBOARD_FILE)

    labels = [["id", "label"]]
    for turn, name in enumerate(BINS):
        chances = [round(rng.random(), 3) for _ in range(20)]
        rows = [[roi, chance, round(1 - chance, 3)] for roi, chance in enumerate(chances, 1)]
        write_rows(root / "season" / f"{name}.prob.csv", [["roi", "Alpha", "Beta"], *rows])
        (root / "season" / f"{name}.hdr").write_text(f"runTime: 1200\ninhibitTime: {60 * turn}\n")
        labels += [[f"{name}_{roi:05}", ("Alpha", "Beta")[roi % 2]] for roi in range(1, 7)]
    (root / "season" / "thresholds.txt").write_text("Alpha 0.7\nBeta 0.6\n")
    write_rows(root / "labels.csv", labels)
    return root


def write_rows(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
