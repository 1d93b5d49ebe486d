"""Folders of folds, as people and their tools lay them out. All of it is synthetic."""

import json
import zlib

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score


def cohort(name, size=200, per_patient=2):
    patients = np.arange(size) // per_patient
    labels = np.random.default_rng(zlib.crc32(name.encode())).permutation(patients.max() + 1) % 2
    return pd.DataFrame(
        {
            "id": [f"{name}-s{at}" for at in range(size)],
            "patient": [f"{name}-p{at}" for at in patients],
            "label": labels[patients],
            "fold": patients % 5,
        }
    )


def predicted(rows, skill, seed):
    rng = np.random.default_rng(zlib.crc32(repr(seed).encode()))
    chance = 1 / (1 + np.exp(-skill * (rows["label"] - 0.5) - rng.normal(size=len(rows))))
    return rows.assign(prob_0=1 - chance, prob_1=chance)


def save(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    rows.to_parquet(path) if path.suffix == ".parquet" else rows.to_csv(path, index=False)


def auroc(rows):
    return roc_auc_score(rows["label"], rows["prob_1"])


SKILLS = {"strong": 2.5, "twin": 2.4, "weak": 0.3}


def write_tree(root, layout="{method}/{cohort}/fold_{fold}.csv", cohorts=("tcga", "cptac")):
    """Return each file's AUROC, by scikit-learn."""
    values = []
    for name in cohorts:
        for fold, rows in cohort(name).groupby("fold"):
            for method, skill in SKILLS.items():
                own = predicted(rows.drop(columns="fold"), skill, (method, name, fold))
                save(root / layout.format(method=method, cohort=name, fold=fold), own)
                values.append((method, name, fold, auroc(own)))
    return pd.DataFrame(values, columns=["method", "cohort", "fold", "value"])


def write_clam(root, names=("EVAL_sb_s1_cv", "EVAL_mb_s1_cv"), folds=6):
    """Each fold's test set is drawn afresh."""
    slides, values = cohort("lung", 400, 1), {}
    for name in names:
        for fold in range(folds):
            rows = predicted(slides.sample(60, random_state=fold), 1.5, (name, fold))
            table = {"slide_id": rows["id"], "Y": rows["label"] * 1.0}
            table |= {"Y_hat": (rows["prob_1"] > 0.5) * 1.0, "p_0": rows["prob_0"]}
            folder = root / "eval_results" / name
            save(folder / f"fold_{fold}.csv", pd.DataFrame(table | {"p_1": rows["prob_1"]}))
            values.setdefault(name, []).append(auroc(rows))
        summary = {"folds": range(folds), "test_auc": values[name], "val_acc": 0.8}
        save(folder / "summary.csv", pd.DataFrame(summary))
    return values


def write_stamp(root):
    def written(path, rows):
        table = {"PATIENT": rows["patient"], "isMSIH": rows["label"].map({0: "no", 1: "yes"})}
        table |= {"pred": (rows["prob_1"] > 0.5).map({False: "no", True: "yes"})}
        table |= {"isMSIH_no": rows["prob_0"], "isMSIH_yes": rows["prob_1"]}
        loss = -np.log(np.where(rows["label"], rows["prob_1"], rows["prob_0"]))
        save(root / path, pd.DataFrame(table | {"loss": loss}).sort_values("loss"))
        return auroc(rows)

    values, outside = {}, cohort("out", 80, 1)
    for model in ("uni", "ctp"):
        for fold, rows in cohort("in", 200, 1).groupby("fold"):
            own = predicted(rows, 1.5, (model, fold))
            value = written(f"{model}/crossval/split-{fold}/patient-preds.csv", own)
            values.setdefault((model, "crossval"), []).append(value)
            value = written(
                f"{model}/deploy/patient-preds-{fold}.csv", predicted(outside, 1, (model, fold))
            )
            values.setdefault((model, "deploy"), []).append(value)
        written(
            f"{model}/deploy/patient-preds_95_confidence_interval.csv", predicted(outside, 3, 0)
        )
    return values


def write_slideflow(root):
    values, number = {}, 0
    for model in ("xception-HP0", "resnet-HP0"):
        for fold in (1, 2, 3):
            folder, number = root / "models" / f"{number:05}-{model}-kfold{fold}", number + 1
            for level, size in (("tile", 6), ("slide", 2), ("patient", 1)):
                rows = predicted(cohort(f"k{fold}", 30 * size, size), 1.5, (model, fold, level))
                table = {"patient": rows["patient"]} if level == "patient" else {}
                table = table or {"slide": rows["id" if level == "slide" else "patient"]}
                table |= {"er-y_true": rows["label"]}
                table |= {"er-y_pred0": rows["prob_0"], "er-y_pred1": rows["prob_1"]}
                save(folder / f"{level}_predictions_val_epoch1.parquet", pd.DataFrame(table))
                values.setdefault((model, level), []).append(auroc(rows))
    return values


def write_patho_bench(root, figures=lambda value: {"overall": {"macro-ovr-auc": value}}):
    rng, values = np.random.default_rng(0), {}
    for task in ("cptac_brca/TP53", "bracs/coarse"):
        for model in ("titan_linprobe", "prism_linprobe"):
            for split in ("test", "val"):
                for fold in range(4):
                    folder = root / task / model / "cost=1" / f"{split}_metrics" / f"fold_{fold}"
                    folder.mkdir(parents=True)
                    value = rng.uniform(0.6, 0.9)
                    (folder / "metrics.json").write_text(json.dumps(figures(value)))
                    if split == "test":
                        values.setdefault((model, task), []).append(value)
    return values
