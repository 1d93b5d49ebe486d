"""A synthetic study for what came with release 6c5c806: levels, cut-offs, outcomes and exports."""

import random

from tests.compatibility.study import write_rows

DASHBOARD_FILE = """\
version: 1
level: patient
combine_folds: true
metrics: [auroc, sensitivity]
operating_point: youden
fit_on: test
reference: test
by: [site]
columns:
  "*.csv": {positive_class: MSI}
"""

#: Each begins with the command and the folder that it opens.
COMMANDS = (
    "table msi -m auroc --level patient --combine-folds --reference test",
    "table msi -m auroc --level patient --reduce max --positive-class MSI --by site --by age:60",
    "table msi --operating-point sensitivity=0.9 --fit-on test --positive-class MSI",
    "table stored",
    "table survival -m c_index --combine-folds",
    "table regression -m mae -m pearson_r -m r2 --level patient",
)
CALLS = (
    "msi.runs()[['run', 'path', 'task', 'settings']]",
    "stored.summary_table('specificity', operating_point=0.4, fit_on='none', by='none')",
    "survival.summary_table('c_index')",
    "regression.table('rmse')",
)
#: Names in braces stand for run ids.
LINKS = (
    "msi/table?metric=specificity&level=patient&pool=folds&positive=MSI"
    "&operating_point=sensitivity=0.9&fit_on=test&reference=test",
    "msi/thresholds?run={net_a}&pool=folds&positive=MSI&mode=binary&operating_point=youden"
    "&fit_on=test",
    "msi/runs?metric=auroc&level=patient&reduce=max&positive=MSI&pool=folds&where=cohort:test",
    "stored/table?view=subgroups&by=age",
    "survival/table?task=survival&metric=c_index",
    "survival/survival?risk_groups=median&pool=folds",
    "regression/residuals?pool=folds&level=patient",
)
EXPORT = "export msi -m auroc --level patient --combine-folds --positive-class MSI"


def write_study(root):
    """Write two encoders' folds on their own test patients and on an external cohort."""
    rng = random.Random(2)
    for encoder, skill in (("net_a", 0.2), ("net_b", 0.1)):
        for fold in range(3):
            for cohort, first in (("test", 20 * fold), ("external", 100)):
                patients = [first + at // 2 for at in range(40)]
                names = [
                    [f"s{patient}_{at % 2}", f"p{patient}", "ab"[patient % 2], 40 + patient % 37]
                    for at, patient in enumerate(patients)
                ]
                header = ["slide", "patient", "site", "age"]
                rows = [[*header, "label", "prob_MSI", "prob_MSS"]]
                for name, patient in zip(names, patients, strict=True):
                    is_positive = patient % 3 == 0
                    risk = round((rng.random() + skill * is_positive) / (1 + skill), 4)
                    rows.append([*name, "MSI" if is_positive else "MSS", risk, round(1 - risk, 4)])
                path = f"{encoder}/{cohort}/fold_{fold}.csv"
                write_rows(root / "msi" / path, rows)
                write_rows(root / "stored" / path, rows)

                times = [[*header, "time", "event", "risk"]]
                values = [[*header, "y_true", "y_pred"]]
                for name, patient in zip(names, patients, strict=True):
                    truth = 1.5 + patient * 7 % 23
                    guess = round(truth + (rng.random() - 0.5) * 5 / skill, 3)
                    times.append([*name, truth, int(patient % 4 > 0), -guess])
                    values.append([*name, truth, guess])
                if cohort == "test":
                    write_rows(root / "survival" / encoder / f"fold_{fold}.csv", times)
                    write_rows(root / "regression" / encoder / f"fold_{fold}.csv", values)
    (root / "stored" / "dashboard.yaml").write_text(DASHBOARD_FILE)
    return root
