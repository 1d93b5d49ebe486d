"""Finding a table's time, event and risk, and which way the last two point.

Tools disagree on both directions, and either mistake inverts the result. Each is taken from the
column's name or asked for. Neither is ever chosen by the c-index that it gives.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pathforge_core.formats.predictions import roles
from pathforge_core.formats.predictions.column import (
    Column,
    column_named,
    columns_of,
    names_of,
    without,
)
from pathforge_core.formats.predictions.label_columns import named_true_labels
from pathforge_core.formats.predictions.model import RawPredictions, ambiguous, listed
from pathforge_core.formats.table import Table
from pathforge_core.model.arrays import Floats
from pathforge_core.model.column_mapping import SURVIVAL_KEYS, ColumnMapping, Role
from pathforge_core.model.numbers import missing_codes, parse_number
from pathforge_core.model.problem import ask, refuse
from pathforge_core.model.text import folded
from pathforge_core.tasks.rows import row_names
from pathforge_core.tasks.values import Match, value_predictions

#: The column with the risk above which a row's own model calls it high.
CUT_OFF = "(cut-off)"
#: What follows a censored time.
CENSORED_MARK = "+"

_TIME_WORDS = frozenset(
    ("time", "times", "months", "days", "years", "duration", "durations", "futime", "tte", "fu")
) | {"followup", "follow", "survtime"}
_ENDPOINT_WORDS = frozenset(("survival", "surv", "os", "dss", "pfs", "dfs", "rfs", "pfi", "efs"))
_OTHER_TIMES = frozenset(
    ("age", "inference", "elapsed", "run", "train", "training", "wall", "ms", "sec", "seconds")
) | {"bin", "disc", "discrete", "index", "birth"}
_EVENT_WORDS = frozenset(("event", "events", "dead", "death", "deceased", "died", "vital"))
_CENSORED_WORDS = frozenset(("censorship", "censorships", "censored", "alive"))
#: Under these names, 1 is an event in some data sets and censored in others.
_EITHER_WORDS = frozenset(("censor", "censors", "cens", "censoring"))
_NEGATIONS = frozenset(("no", "not", "non", "free", "without"))
_STATUS_WORDS = frozenset(("status", "fustat"))
_RISK_WORDS = frozenset(("risk", "risks", "hazard", "hazards", "riskscore"))
_NO_RISK_WORDS = frozenset(("group", "groups", "class", "label", "std", "sd", "var", "rank"))
#: STAMP's name for a Cox score.
_STAMP_RISK = "pred_score"
_STAMP_CUT_OFF = re.compile(r"cut_off=(.+)")
_CODES = {"true": "1", "yes": "1", "false": "0", "no": "0"}
#: Words that say what happened, whatever their column is called.
_STATES = dict.fromkeys(("dead", "deceased", "died", "death", "event", "progressed"), 1.0)
_STATES |= dict.fromkeys(("alive", "living", "censored"), 0.0)
_AS_CLASSIFIER = "To score it as a classifier, give --task classification."


def recognise(table: Table, mapping: ColumnMapping) -> Match:
    if any(getattr(mapping, key) for key in SURVIVAL_KEYS):
        return "yes"
    columns = columns_of(table)
    times, events = _times(columns), _events(columns)
    if not (times and events):
        return "no"
    # A classifier's file may record how long each sample took, and whether that went well.
    is_vague = {column.key for column in (*times, *events)} <= {"time", "duration", "status"}
    if is_vague and named_true_labels(without(columns, [*times, *events])):
        return "no"
    return "yes" if _outputs(without(columns, [*times, *events])) else "outcomes only"


def read(table: Table, mapping: ColumnMapping) -> RawPredictions:
    columns = columns_of(table)
    if mapping.label and not mapping.task:
        cause = "The file has a time and an event, so it is read as survival, which has no label"
        raise ask(cause, _AS_CLASSIFIER, task=["survival", "classification"])
    time = _time(columns, mapping)
    event, one_is_censored = _event(columns, mapping, time)
    risk = _risk(without(columns, [time, event]), columns, mapping)
    is_longer = _higher_is_longer(risk, mapping)
    times, (happened, event_meaning) = time.numbers, _happened(event, one_is_censored)
    marks = np.where(happened == 0, CENSORED_MARK, "").tolist()
    used: dict[Role, Column] = {"time": time, "event": event, "risk": risk}
    sign = -1 if is_longer else 1
    faults = {
        "the time is negative": times < 0,
        "the time is missing": ~np.isfinite(times),
        "the event is missing": np.isnan(happened),
        "the risk is missing": np.isnan(risk.numbers),
    }
    truth = [f"{each!r}{mark}" for each, mark in zip(times.tolist(), marks, strict=True)]
    raw = value_predictions(columns, used, truth, sign * risk.numbers, faults)
    _check_codes(event, happened, raw)
    _check_follow_up(time, happened)
    direction = "longer survival" if is_longer else "an earlier event"
    remark = f"{event_meaning} A higher {risk.name} means {direction}."
    raw.resolved_columns = replace(raw.resolved_columns, remark=remark)
    for column in columns:
        if match := _STAMP_CUT_OFF.fullmatch(column.name):
            raw.columns.pop(column.key, None)
            raw.columns[CUT_OFF] = [repr(sign * parse_number(match[1]))] * len(raw)
    return raw


def _times(columns: Sequence[Column]) -> list[Column]:
    def could_be(column: Column) -> bool:
        excluded = _OTHER_TIMES | _RISK_WORDS | roles.PREDICTION_WORDS | roles.SCORE_WORDS
        return column.is_numeric and not column.words & excluded and not _holds_codes(column)

    named = [c for c in columns if c.words & _TIME_WORDS or c.name == "T"]
    return list(filter(could_be, named)) or [
        column for column in columns if column.words & _ENDPOINT_WORDS and could_be(column)
    ]


def _events(columns: Sequence[Column]) -> list[Column]:
    words = _EVENT_WORDS | _CENSORED_WORDS | _EITHER_WORDS | _STATUS_WORDS
    outputs = roles.PREDICTION_WORDS | roles.SCORE_WORDS | _RISK_WORDS
    return [
        column
        for column in columns
        if column.words & words or column.name == "E" or column.key in _ENDPOINT_WORDS
        if not column.words & outputs and _holds_codes(column)
    ]


def _holds_codes(column: Column) -> bool:
    """Return whether most rows hold an event code. A few others are reported later."""
    if column.is_numeric:
        known = column.sample[np.isfinite(column.sample)]
        return bool(np.isin(known, (0, 1, 2)).sum() > 0.8 * len(known))
    return any(folded(name) in _CODES or _state(name) is not None for name in column.labels)


def _state(text: str) -> float | None:
    """Read a word such as ``Dead``, or cBioPortal's ``0:LIVING``."""
    return _STATES.get(folded(text.rpartition(":")[2]))


def _outputs(columns: Sequence[Column]) -> list[Column]:
    """Return the columns that could be the model's, those named as a risk if there are any."""
    numeric = [c for c in columns if c.is_numeric and not c.words & _NO_RISK_WORDS]
    outputs = roles.PREDICTION_WORDS | roles.SCORE_WORDS | {"predictor", "lp"}
    return [c for c in numeric if c.words & _RISK_WORDS] or [
        column for column in numeric if column.words & outputs
    ]


def _only(candidates: Sequence[Column], role: str, columns: Sequence[Column]) -> Column:
    if len(candidates) == 1:
        return candidates[0]
    others = [column for column in columns if column.key not in roles.DESCRIPTIVE]
    raise ambiguous(f"the {role}", names_of(candidates or others), f"--{role}-column")


def _time(columns: Sequence[Column], mapping: ColumnMapping) -> Column:
    if mapping.time:
        return column_named(columns, mapping.time, "--time-column")
    return _only(_times(columns), "time", [column for column in columns if column.is_numeric])


def _event(columns: Sequence[Column], mapping: ColumnMapping, time: Column) -> tuple[Column, bool]:
    """Return the column of events, and whether 1 means censored in it."""
    if mapping.event and mapping.censored:
        cause = "Both a column of events and one of censoring are named"
        raise refuse(cause, "Give only one of --event-column and --censored-column.")
    if mapping.event or mapping.censored:
        option = "--event-column" if mapping.event else "--censored-column"
        return column_named(columns, mapping.event or mapping.censored, option), not mapping.event
    events = _events(columns)
    endpoint = time.words & _ENDPOINT_WORDS
    events = [column for column in events if column.words & endpoint] or events
    if len(events) == 2 and (events[0].numbers + events[1].numbers == 1).all():
        events = [c for c in events if c.words & _EVENT_WORDS][:1] or events
    event = _only(events, "event", list(filter(_holds_codes, columns)))
    if event.words & (_EITHER_WORDS | _NEGATIONS) and _state(event.labels[0]) is None:
        raise ask(
            f"It is unclear whether 1 in {event.name} means an event or censored",
            "Name it with --event-column for the first, or with --censored-column for the second.",
            censored=[event.name],
            event=[event.name],
        )
    return event, bool(event.words & _CENSORED_WORDS)


def _risk(free: Sequence[Column], columns: Sequence[Column], mapping: ColumnMapping) -> Column:
    if name := mapping.risk or mapping.prediction or next(iter(mapping.scores), ""):
        return column_named(columns, name, "--risk-column")
    outputs = _outputs(free)
    has_labels = not mapping.task and any(c.truth_name <= roles.TruthName.LABEL for c in free)
    if len(outputs) == 1 and (outputs[0].words & _RISK_WORDS or not has_labels):
        return outputs[0]
    names = names_of(outputs or [column for column in free if column.has_fractions])
    questions = {"task": ["classification"], "risk": names} if has_labels else {"risk": names}
    raise ask(
        f"The file has a time and an event, but it is unclear which is the risk: {listed(names)}",
        f"Name it with --risk-column. {_AS_CLASSIFIER}",
        **questions,
    )


def _higher_is_longer(risk: Column, mapping: ColumnMapping) -> bool:
    if mapping.higher_is_longer:
        return mapping.higher_is_longer == "true"
    if risk.words & _RISK_WORDS or risk.key == _STAMP_RISK:
        return False
    # A predicted time, as Slideflow calls its score, or a probability of surviving.
    predicts_time = risk.words & roles.PREDICTION_WORDS and risk.words & _TIME_WORDS
    if predicts_time or (risk.words & {"survival", "surv"} and roles.kind_named(risk.name)):
        return True
    if mapping.risk:
        return False
    raise ask(
        f"It is unclear whether a higher {risk.name} means an earlier event or longer survival",
        "Name it with --risk-column for the first, or give --higher-is-longer for the second.",
        higher_is_longer=["false", "true"],
    )


def _happened(event: Column, one_is_censored: bool) -> tuple[Floats, str]:
    """Return 1 for an event, 0 if censored, NaN if missing and -1 for any other code.

    Also return a sentence that says how the codes were read.
    """
    labels, codes = event.labels, event.categories.codes
    if any(_state(name) is not None for name in labels):
        meanings = {name: _state(name) for name in labels}
    else:
        sizes = dict(zip(labels, np.bincount(codes[codes >= 0]).tolist(), strict=True))
        # R's survival package codes a status as 1 for censored and 2 for an event.
        is_from_r = sizes.get("2", 0) > 0 and "0" not in sizes and not one_is_censored
        is_from_r = is_from_r and bool(event.words & _STATUS_WORDS)
        known = {"1": 0.0, "2": 1.0} if is_from_r else {"0": 0.0, "1": 1.0}
        known = {code: abs(one_is_censored - value) for code, value in known.items()}
        meanings = {name: known.get(_CODES.get(folded(name), name)) for name in labels}
    values = [-1 if meanings[name] is None else meanings[name] for name in labels]
    phrases = (
        f"{name} means {'an event' if meaning else 'censored'}"
        for name, meaning in sorted(meanings.items(), reverse=True)
    )
    return np.array([*values, np.nan], float)[codes], f"In {event.name}, {' and '.join(phrases)}."


def _check_codes(event: Column, happened: Floats, raw: RawPredictions) -> None:
    if len(rows := np.flatnonzero(happened < 0).tolist()):
        names = row_names(raw)
        raise refuse(
            f"{event.name} holds codes other than one for an event and one for censored",
            "Recode them as 1 and 0. For a competing event, that is usually censored.",
            found=(f"{names[row]}: {event.texts[row]}" for row in rows),
        )


def _check_follow_up(time: Column, happened: Floats) -> None:
    """Leaving out the rows without a time would here leave out the survivors."""
    is_missing = ~np.isfinite(time.numbers) | missing_codes(time.numbers)
    for code, kind in ((0, "censored rows"), (1, "rows with an event")):
        own, others = is_missing[happened == code], is_missing[happened == 1 - code]
        if own.sum() > max(1, len(own) / 2) and others.sum() <= len(others) / 2:
            raise refuse(
                f"{time.name} is missing in {own.sum():,} of the {len(own):,} {kind}",
                "Make one column with the time to the event or else to the last follow-up.",
            )
