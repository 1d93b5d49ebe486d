"""``open_project``, whose arguments are the options that say how a folder is read."""

import os
from collections.abc import Sequence
from pathlib import Path

from pathforge_core.api.calls import warn_of
from pathforge_core.api.project import Project
from pathforge_core.model.decisions import DecisionRule
from pathforge_core.model.options import Level, Options, Reduction
from pathforge_core.model.problem import InputError
from pathforge_core.model.rule import TaskName
from pathforge_core.model.scope import Scope
from pathforge_core.model.scores import ScoreKind
from pathforge_core.model.transform import unapplied
from pathforge_core.workspace.workspace import Workspace

_PathLike = str | os.PathLike[str]


def open_project(
    path: _PathLike,
    *,
    config: _PathLike | None = None,
    annotations: _PathLike | None = None,
    label_column: str | None = None,
    score_columns: str | Sequence[str] = (),
    scores: ScoreKind | None = None,
    positive_class: str | None = None,
    class_names: _PathLike | None = None,
    prediction_column: str | Sequence[str] | None = None,
    confidence_column: str | None = None,
    ignore_label: str | int | Sequence[str | int] = (),
    decision: DecisionRule | None = None,
    pattern: str | None = None,
    thresholds: _PathLike | None = None,
    raw_dir: _PathLike | None = None,
    class_map: _PathLike | None = None,
    class_column: str | None = None,
    group_column: str | None = None,
    level: Level | None = None,
    reduce: Reduction | None = None,
    combine_folds: bool | None = None,
    task: TaskName | None = None,
    time_column: str | None = None,
    event_column: str | None = None,
    censored_column: str | None = None,
    risk_column: str | None = None,
    higher_is_longer: bool | None = None,
    id_column: str | None = None,
    patient_column: str | None = None,
    split_column: str | None = None,
    fold_column: str | None = None,
) -> Project:
    """Open a results folder, a config file or a single file of results.

    The arguments match the command line's PATH and its options of the same names. No run is
    scored until a value is requested.

    Parameters
    ----------
    path
        A PathForge project or config, a folder of results, one run's folder, or one file.
    config
        The PathForge config, if ``path`` is not that file itself.
    annotations
        A table of true labels, patients and other columns, joined to the samples by id. For
        IFCB data, also manual files or a folder for each class.
    label_column, prediction_column, confidence_column
        The columns of true labels, predicted labels and the confidence in the predicted label.
        By default they are inferred from the names and values of the columns. Several columns of
        predicted labels are a model each.
    score_columns
        One column of scores for each class, or for two classes, one for each model.
    scores : {"logits", "probabilities", "log-probabilities"}
        What the scores are. By default this is inferred from their values.
    positive_class
        The positive one of two classes. By default it is a class such as ``1`` or ``yes``, or
        else the rarer one. A single score is taken to be for it, unless the file shows otherwise.
    class_names
        A text file with one class name per line, in the order of the score columns.
    ignore_label
        True labels whose samples are left out.
    decision : {"top", "sykepic", "cencoos", "whoi"}
        The rule that turns scores and class thresholds into a predicted label.
    pattern
        How to read settings from the runs' paths, such as ``"{model}/{cohort}/{fold}"``.
    thresholds
        A file of class thresholds.
    raw_dir
        The folder of raw IFCB files, which provide sample volumes and images.
    class_map
        A table that assigns classes to groups. The groups are scored in place of the classes.
    class_column, group_column
        The columns of ``class_map`` that hold the classes and their groups.
    level : {"slide", "patient"}
        Aggregate the scores to this level first. By default each row is one sample.
    reduce : {"mean", "max"}
        How scores are aggregated to ``level``. The default is the mean.
    combine_folds
        Whether to make one run of each model's folds. Disjoint folds are pooled, and folds on
        the same samples are ensembled by their mean score.
    task : {"classification", "regression", "survival"}
        What the predictions are for. By default this is inferred for each file.
    time_column, risk_column
        A survival model's columns of observed times and of scores.
    event_column, censored_column
        The column in which 1 is an event, or else the one in which 1 is censored.
    higher_is_longer
        Whether a higher score means longer survival. By default the column's name decides.
    id_column, patient_column, split_column, fold_column : str, optional
        The columns of sample ids, patient ids, splits and folds, or ``"none"`` if there is none.

    Returns
    -------
    Project
        The runs that were found.

    Raises
    ------
    InputError
        If ``path`` holds no run, or a file that was given cannot be used.

    Examples
    --------
    >>> project = open_project("demo/config.yaml")
    >>> by_grade = open_project("demo/config.yaml", label_column="grade")
    """
    given = {name: value for name, value in locals().items() if name != "path"}
    options = Options().merged(**given)
    if not (catalog := Workspace(Path(path).expanduser(), options).catalog).runs:
        raise InputError(catalog.problems[-1])
    catalog.check_groups()
    warn_of([*catalog.problems, *unapplied(catalog.transforms, catalog.runs)], stacklevel=3)
    return Project(catalog, Scope())
