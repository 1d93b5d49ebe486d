"""The menus for the keys of a rule."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from pathforge_core.formats.rule_documents import choices_of, is_list
from pathforge_core.model.problem import Problem
from pathforge_core.model.rule import NONE, OUTPUT_ROLES, ROLES, Names, Rule
from pathforge_core.tasks.all_tasks import TASK_NAMED

#: The keys whose own name would not do as a title.
_TITLES = {
    "match": "Pattern",
    "holds": "The files hold",
    "label": "True label",
    "labels": "File of true labels",
    "id": "Sample id",
    "one_hot": "One-hot labels",
    "models": "One column for each model",
    "censored": "Censoring (1 is censored)",
    "censored_time": "Time if censored",
    "higher_is_longer": "Higher means longer survival",
    "split_by": "A run for each",
    "keys": "Matches rows",
    "class_names": "All class names, in order",
    "event_values": "Codes of an event",
    "rows": "Each row is a",
    "ignore": "Ignored",
}
#: The keys whose answer is a list of the candidates.
_OF_VALUES = ("class_names", "event_values")
_VALUES = {NONE: "None", "true": "Yes", "false": "No", " ": "Space", "\\t": "Tab"}
#: The keys that every task of predictions has, besides its own.
_USUAL_KEYS = ("id", "patient")
_RARE_KEYS = ("slide", "split", "fold", "cohort", "models", "ignore", "rows")


class Field(NamedTuple):
    key: str
    title: str
    #: The values, with their titles.
    options: Mapping[Any, str]
    #: A list if several can be chosen.
    value: str | list[str] | None = None
    accepts_new: bool = False


def title_of(key: str, rule: Rule) -> str:
    if key == "label" and rule.task == "regression":
        return "True value"
    return _TITLES.get(key, key.replace("_", " ").capitalize())


def question_fields(problem: Problem) -> list[Field]:
    """Return a menu of candidates for each key of a question."""
    return [
        Field(
            key,
            title_of(key, Rule()),
            {x: ", ".join(x) if isinstance(x, tuple) else _VALUES.get(x, x) for x in candidates},
            [] if key in _OF_VALUES and isinstance(candidates[0], str) else None,
            accepts_new=key in ("separator", "metric"),
        )
        for key, candidates in problem.questions
        if candidates
    ]


def rule_fields(rule: Rule, header: Sequence[str]) -> tuple[list[Field], list[Field]]:
    """Return the menus that a rule usually needs, and the rare ones."""
    usual, rare = ["holds"], list[str]()
    if rule.holds == "predictions":
        task = TASK_NAMED[rule.task or "classification"]
        usual += ["task", *task.roles, *_USUAL_KEYS, *(x for x in OUTPUT_ROLES if rule.named(x))]
        usual += ["models"] * bool(_models(rule))
        rare += [*task.rare_keys, *_RARE_KEYS]
    elif rule.holds == "hits":
        usual += TASK_NAMED["retrieval"].roles
    elif rule.holds == "metrics":
        usual += ["metric"] * bool(rule.metric)
        rare += ["samples"]
    # One menu cannot show what differs between the runs of a file.
    hidden = {key for run in rule.runs for key in run.given()} | set(() if header else ROLES)
    fields = {x: _field(x, rule, header) for x in (*usual, *rare) if x not in hidden}
    rare_fields = [field for key, field in fields.items() if key not in usual]
    return [field for key, field in fields.items() if key in usual], rare_fields


def _field(key: str, rule: Rule, header: Sequence[str]) -> Field:
    title, value = title_of(key, rule), getattr(rule, key)
    if key not in ROLES:
        value = str(value).lower() if isinstance(value, bool) else value
        choices = choices_of(key) or (value,)
        titles = {each: _VALUES.get(each, each) for each in choices}
        return Field(key, title, titles, value, accepts_new=not choices_of(key))
    named = _models(rule) if key == "models" else rule.named(key)
    columns = {name: name for name in (*header, *named)}
    if is_list(key):
        return Field(key, title, columns, list(named))
    return Field(key, title, {NONE: "No column", **columns}, value or None)


def _models(rule: Rule) -> Names:
    """Return the column of each of a file's runs, if each has just one of its own."""
    own = [run.named(*OUTPUT_ROLES) for run in rule.runs]
    names = tuple(name for names in own for name in names)
    return names if len(set(names)) == len(names) == len(own) else ()
