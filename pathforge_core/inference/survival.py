"""Finding a table's time, event and risk, and which way the last two point.

Tools disagree on both directions, and either mistake inverts the result. Each is taken from the
column's name or asked for. Neither is ever chosen by the c-index that it gives.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

from pathforge_core.formats.predictions.model import ambiguous
from pathforge_core.inference.column import Column, Columns, Match, names_of, preferring, without
from pathforge_core.inference.presets import STAMP_RISK, stamp_cut_off
from pathforge_core.inference.roles import FLAGS, candidates, holds_event_codes, state_of
from pathforge_core.model import vocabulary as v
from pathforge_core.model.problem import ask, refuse
from pathforge_core.model.rule import SURVIVAL_ROLES, Rule
from pathforge_core.model.text import name_list, normalize_name

_AS_CLASSIFIER = "To score it as a classifier, give `task` classification."


def recognise(columns: Columns, rule: Rule) -> Match:
    if rule.named(*SURVIVAL_ROLES):
        return "yes"
    times, events = _times(columns.all), candidates("event", columns.all)
    rest = without(columns.all, [*times, *events])
    labels, outputs = candidates("label", rest), _outputs(rest)
    if times and events:
        # A classifier's file may record how long each sample took, and whether that went well.
        is_vague = {column.key for column in (*times, *events)} <= {"time", "duration", "status"}
        return "no" if is_vague and labels else "yes" if outputs else "outcomes only"
    # Beside a time, a label of 0 and 1 may be the event, unless the output is plainly a class's.
    is_open = len(outputs) == 1 and outputs[0].has_fractions and not v.kind_named(outputs[0].name)
    has_codes = any(len(label.labels) == 2 and holds_event_codes(label) for label in labels)
    return "maybe" if times and has_codes and is_open else "no"


def infer(columns: Columns, rule: Rule) -> Rule:
    if rule.event and rule.censored:
        cause = "Both a column of events and one of censoring are named"
        raise refuse(
            "event-and-censoring", cause, "Give only one of `event_column` and `censored_column`."
        )
    free = columns.free
    time = columns.named(rule.time) or _time(free)
    event = columns.named(rule.event or rule.censored) or _event(free, time)
    risk = columns.with_role(rule, "risk", "prediction", "scores")
    risk = risk or _risk(without(free, [time, event]), rule)
    is_censoring = bool(rule.censored) or (not rule.event and _marks_censoring(event, rule))
    rule = replace(
        rule.without("prediction", "scores", "label"),
        time=time.name,
        event="" if is_censoring else event.name,
        censored=event.name if is_censoring else "",
        risk=risk.name,
        cut_off=rule.cut_off or stamp_cut_off(free),
        higher_is_longer=_higher_is_longer(risk, rule),
    )
    # Two numbers are all the codes that there are. A file with a third one says so when it is read.
    are_settled = event.is_numeric and len(event.labels) == 2
    return with_event_codes(rule, event.labels) if are_settled else rule


def with_event_codes(rule: Rule, codes: Collection[str]) -> Rule:
    """Say what each code means, given the ``codes`` in all the files that belong together."""

    def with_question(code: str, cause: str, remedy: str) -> Rule:
        cause = f"{cause}: {name_list(sorted(codes))}"
        return replace(rule, problem=ask(code, cause, remedy, event_values=sorted(codes)).problem)

    if rule.event_values:
        given = set(map(normalize_name, rule.event_values))
        others = tuple(sorted(code for code in codes if normalize_name(code) not in given))
        absent = [
            x for x in rule.event_values if normalize_name(x) not in map(normalize_name, codes)
        ]
        if absent and len(others) > 1 and not rule.censored_values:
            cause = f"{name_list(absent)} is not among the codes of the event"
            remedy = "Correct event_values in the layout, or list the censored_values too."
            return with_question("unknown-event-code", cause, remedy)
        return replace(rule, censored_values=rule.censored_values or others)
    meanings = {code: state_of(code) for code in codes}
    if all(meaning is None for meaning in meanings.values()):
        # R's survival package codes a status as 1 for censored and 2 for an event.
        is_from_r = "2" in codes and "0" not in codes and v.words(rule.event) & {"status", "fustat"}
        usual = ("1", "2") if is_from_r else ("1", "0") if rule.censored else ("0", "1")
        known = dict(zip(usual, (False, True), strict=True))
        meanings = {code: known.get(FLAGS.get(normalize_name(code), code)) for code in codes}
        meanings |= known if known.keys() >= set(codes) else {}
    if codes and all(meaning is None for meaning in meanings.values()):
        cause = "It is unclear which of these codes mean an event"
        remedy = "List them as event_values in the layout."
        return with_question("unclear-event-codes", cause, remedy)
    events = tuple(sorted(code for code in meanings if meanings[code]))
    censored = tuple(sorted(code for code in meanings if meanings[code] is False))
    return replace(rule, event_values=events, censored_values=rule.censored_values or censored)


def _times(columns: Sequence[Column]) -> list[Column]:
    times = candidates("time", columns)
    return preferring(times, lambda c: c.words & v.TIME_WORDS or c.name == "T")


def _time(free: Sequence[Column]) -> Column:
    if len(times := _times(free)) == 1:
        return times[0]
    contacts = [column for column in times if column.words & {"last", "contact", "followup"}]
    if len(times) == 2 and len(contacts) == 1:
        raise ask(
            "two-times",
            f"There are two times, {name_list(names_of(times))}, which may be those to the event "
            "and to the last contact",
            "In the layout, name the first as time, and the second as censored_time.",
            time=names_of([*without(times, contacts), *contacts]),
            censored_time=[contacts[0].name, "none"],
        )
    raise ambiguous("the time", _choices(times or [c for c in free if c.is_numeric]), "time")


def _endpoints(column: Column) -> set[str]:
    return {v.ENDPOINTS[word] for word in column.words & v.ENDPOINTS.keys()}


def _event(free: Sequence[Column], time: Column) -> Column:
    """An event belongs to its time: a death is not the event of progression-free survival."""
    everything, own = candidates("event", free), _endpoints(time)
    events = [column for column in everything if own & _endpoints(column)]
    events = events or [column for column in everything if not (own and _endpoints(column))]
    events = preferring(events, lambda column: column.words & time.words & v.SURVIVAL_WORDS)
    # Beside a column that is called the event, a recurrence is one more clinical feature.
    events = events if own else preferring(events, lambda column: _endpoints(column) <= {"death"})
    if len(events) == 2 and (events[0].numbers + events[1].numbers == 1).all():
        events = preferring(events, lambda c: not c.words & (v.CENSORED_WORDS | v.CENSORING_WORDS))

    if len(events) != 1:
        others = everything or [c for c in free if holds_event_codes(c) or len(c.labels) == 2]
        raise ambiguous(f"the event of {time.name}", _choices(events or others), "event")
    return events[0]


def _marks_censoring(event: Column, rule: Rule) -> bool:
    if rule.event_values or any(state_of(label) is not None for label in event.labels):
        return False
    is_both = event.words & v.CENSORED_WORDS and event.words & {"dead", "death", "event"}
    if is_both or event.words & (v.CENSORING_WORDS | v.NEGATIONS):
        raise ask(
            "event-or-censored",
            f"It is unclear whether 1 in {event.name} means an event or censored",
            "Name it with `event_column` for the first, or with `censored_column` for the second.",
            censored=[event.name],
            event=[event.name],
        )
    return bool(event.words & v.CENSORED_WORDS)


def _outputs(columns: Sequence[Column]) -> list[Column]:
    """Return the columns that could be the model's, those named as a risk if there are any."""
    others = v.BOUND_WORDS - {"low", "high"} | {"group", "groups", "class", "label", "rank"}
    numeric = [column for column in columns if column.is_numeric and not column.words & others]
    return [column for column in numeric if column.words & v.RISK_WORDS] or [
        column for column in numeric if column.words & (v.OUTPUT_WORDS | {"predictor", "lp"})
    ]


def _risk(free: Sequence[Column], rule: Rule) -> Column:
    outputs = _outputs(free)
    has_labels = not rule.task and any(c.truth_name <= v.TruthName.LABEL for c in free)
    if len(outputs) == 1 and (outputs[0].words & v.RISK_WORDS or not has_labels):
        return outputs[0]
    names = names_of(outputs or [column for column in free if column.has_fractions])
    raise ask(
        "unclear-risk",
        "The file has a time and an event, but it is unclear which is the risk: "
        + name_list(names),
        f"Name it with `risk_column`. {_AS_CLASSIFIER}",
        **({"task": ["classification", "survival"]} if has_labels else {}),
        risk=names,
    )


def _higher_is_longer(risk: Column, rule: Rule) -> bool:
    if rule.higher_is_longer is not None:
        return rule.higher_is_longer
    if risk.words & v.RISK_WORDS or risk.key == STAMP_RISK:
        return False
    # A predicted time, as Slideflow calls its score, or a probability of surviving.
    predicts_time = risk.words & v.PREDICTION_WORDS and risk.words & v.TIME_WORDS
    if predicts_time or (risk.words & {"survival", "surv"} and v.kind_named(risk.name)):
        return True
    if rule.risk:
        return False
    raise ask(
        "unclear-direction",
        f"It is unclear whether a higher {risk.name} means an earlier event or longer survival",
        "Name it with `risk_column` for the first, or give `higher_is_longer` for the second.",
        higher_is_longer=["false", "true"],
    )


def _choices(columns: Sequence[Column]) -> list[str]:
    return [column.name for column in columns if column.key not in v.DESCRIPTIVE]
