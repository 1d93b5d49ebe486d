"""Reading a table's time, event and risk."""

from dataclasses import replace

import numpy as np

from pathforge_core.formats.predictions.model import CENSORED_MARK, RawPredictions
from pathforge_core.formats.predictions.spelling import tidy_labels
from pathforge_core.formats.table import Table
from pathforge_core.model.arrays import Floats
from pathforge_core.model.numbers import missing_codes, parse_number
from pathforge_core.model.problem import ask, refuse
from pathforge_core.model.resolved_columns import Role
from pathforge_core.model.rule import Rule
from pathforge_core.model.text import means_missing, name_key
from pathforge_core.tasks.rows import row_names
from pathforge_core.tasks.values import position_of, value_predictions

#: The column with the risk above which a row's own model calls it high.
CUT_OFF = "(cut-off)"


def read(table: Table, rule: Rule) -> RawPredictions:
    used: dict[Role, int] = {
        "time": position_of(table, rule, "time"),
        "event": position_of(table, rule, "event", "censored"),
        "risk": position_of(table, rule, "risk"),
    }
    codes, risks = tidy_labels(table.texts(used["event"])), table.numbers(used["risk"])
    happened, times = _happened(codes, rule), table.numbers(used["time"])
    for name in rule.named("censored_time"):
        times = np.where(happened == 0, table.numbers(table.position(name)), times)
    marks = np.where(happened == 0, CENSORED_MARK, "").tolist()
    sign = -1 if rule.higher_is_longer else 1
    faults = {
        "the time is negative": times < 0,
        "the time is missing": ~np.isfinite(times),
        "the event is missing": np.isnan(happened),
        "the risk is missing": np.isnan(risks),
    }
    truth = [f"{each!r}{mark}" for each, mark in zip(times.tolist(), marks, strict=True)]
    raw = value_predictions(table, rule, used, truth, {"time": times, "risk": risks}, faults)
    raw.scores = sign * risks[:, None]
    time, event, risk = map(table.reference, used.values())
    if rows := np.flatnonzero(happened < 0).tolist():
        names = row_names(raw)
        raise refuse(
            "other-event-codes",
            f"{event} holds codes other than one for an event and one for censored",
            "List them as event_values or censored_values. A competing event is usually censored.",
            found=(f"{names[row]}: {codes[row]}" for row in rows),
        )
    _check_follow_up(table, time, times, happened)
    meanings = [f"{code} means an event" for code in rule.event_values]
    meanings += (f"{code} means censored" for code in rule.censored_values)
    direction = "longer survival" if rule.higher_is_longer else "an earlier event"
    remark = f"In {event}, {' and '.join(meanings)}. A higher {risk} means {direction}."
    raw.resolved_columns = replace(raw.resolved_columns, remark=remark)
    if rule.cut_off:
        cut_off = sign * parse_number(rule.cut_off.partition("=")[2])
        raw.columns[CUT_OFF] = [repr(cut_off)] * len(raw)
    return raw


def _happened(codes: list[str], rule: Rule) -> Floats:
    """Return 1 for an event, 0 if censored, NaN if missing and -1 for any other code."""
    known = dict.fromkeys(map(name_key, tidy_labels(rule.censored_values)), 0.0)
    known |= dict.fromkeys(map(name_key, tidy_labels(rule.event_values)), 1.0)
    meanings = {
        code: known.get(name_key(code), np.nan if not code or means_missing(code) else -1)
        for code in set(codes)
    }
    return np.array([meanings[code] for code in codes])


def _check_follow_up(table: Table, name: str, times: Floats, happened: Floats) -> None:
    """Leaving out the rows without a time would here leave out the survivors."""
    is_missing = ~np.isfinite(times) | missing_codes(times)
    for code, key, kind in (
        (0, "censored_time", "censored rows"),
        (1, "time", "rows with an event"),
    ):
        own, others = is_missing[happened == code], is_missing[happened == 1 - code]
        if own.sum() > max(1, len(own) / 2) and others.sum() <= len(others) / 2:
            raise ask(
                "times-missing",
                f"{name} is missing in {own.sum():,} of the {len(own):,} {kind}",
                "In the layout, name the time to the event as time, and that to the last "
                "follow-up as censored_time.",
                **{key: [each for each in table.header if each != name]},
            )
