"""Reading what users stored with earlier releases: ``dashboard.yaml`` version 1, and old links."""

import hashlib
from collections.abc import Container, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Protocol

from pathforge_core.formats.path_pattern import literal
from pathforge_core.formats.rule_documents import is_list, rule_from
from pathforge_core.model.identity import Identity, tag_of
from pathforge_core.model.problem import InputError, refuse
from pathforge_core.model.rule import CLASS_ROLES, SURVIVAL_ROLES, Rule
from pathforge_core.model.settings import COHORT

Link = Mapping[str, Sequence[str]]


class Linked(Protocol):
    """What a link can say of a run."""

    @property
    def identity(self) -> Identity: ...
    @property
    def settings(self) -> Mapping[str, object]: ...
    @property
    def experiment(self) -> str: ...


#: Seasons and trained models' matrices were listed among the classifiers, and Patho-Bench's
#: survival models among the trained ones.
_FORMER_TASKS = {"classification": ("plankton", "trained"), "trained": ("survival",)}
_OLD_LINK_KEYS = (
    *(CLASS_ROLES + SURVIVAL_ROLES),
    *("score_kind", "positive_class", "class_names", "ignore_label", "task", "higher_is_longer"),
)


def version_2(document: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """Rewrite a file of version 1, in ``folder``. Each entry under ``columns`` becomes a rule."""
    entries = document.get("columns") or {}
    if not isinstance(entries, dict) or not all(isinstance(e, dict) for e in entries.values()):
        raise refuse(
            "unexpected-keys",
            "The file does not have the expected keys",
            "Correct it.",
            found=["columns"],
        )
    rules = [{**entry, "match": _patterns(glob, folder)} for glob, entry in entries.items()]
    others = {key: value for key, value in document.items() if key != "columns"}
    return others | {"version": "2", "files": rules}


def rules_of_old_link(
    values: Sequence[str], targets: Mapping[str, Rule]
) -> tuple[list[Rule], list[str]]:
    """Turn the values of the parameter ``read``, which are ``<id>:<key>:<value>``, into rules.

    ``targets`` has a rule for each id of a header, a file or a run, from the widest to the
    narrowest. It matches their files, and the first item of its ``runs``, if any, is that run.
    Also return the values that are invalid or have an unknown id.
    """
    keys: dict[str, dict[str, Any]] = {}
    rejected = []
    for text in values:
        target, key, value = (*text.split(":", 2), "", "")[:3]
        with suppress(InputError):
            if target in targets and key in _OLD_LINK_KEYS and rule_from({key: value}, []).given():
                own = keys.setdefault(target, {})
                own[key] = [*own.get(key, ()), value] if is_list(key) else value
                continue
        rejected.append(text)
    rules = []
    for target in filter(keys.__contains__, targets):
        rule, place = rule_from(keys[target], []), targets[target]
        runs = tuple(rule.over(run) if run == place.runs[0] else run for run in place.runs[1:])
        rules.append(replace(place, runs=runs) if runs else rule.over(place))
    return rules, rejected


def current_link(
    given: Link, runs: Sequence[Linked], collections: Container[str], page: str
) -> Link:
    """Rewrite the ids and the kinds of results in the link of an earlier release.

    ``runs`` are those that a link can name, and ``collections`` the values that ``task`` can have.
    """
    link = {name: list(values) for name, values in given.items()}
    # A file that was one run may be several by now.
    parts, ids = dict[str, list[str]](), {run.identity.id for run in runs}
    for run in (run for run in runs if run.identity.whole and run.identity.whole not in ids):
        parts.setdefault(run.identity.whole, []).append(run.identity.id)
    tags = {tag_of(whole): ".".join(map(tag_of, own)) for whole, own in parts.items()}
    link["run"] = [id for old in link.get("run", ()) for id in parts.get(old, [old])]
    link["baseline"] = [parts.get(old, [old])[0] for old in link.get("baseline", ())]
    link["among"] = [".".join(tags.get(x, x) for x in y.split(".")) for y in link.get("among", ())]
    task, experiment = ("".join(link.get(name, [])[-1:]) for name in ("task", "experiment"))
    if task not in collections and (
        now := [x for x in _FORMER_TASKS.get(task, ()) if x in collections]
    ):
        link["task"] = now[:1]
    # Each of Patho-Bench's survival cohorts was an experiment, and the table showed them all.
    if any(run.settings.get(COHORT) == experiment != run.experiment for run in runs):
        cohort = [*link.get("where", ()), f"{COHORT}:{experiment}"]
        link |= {"experiment": [], **({"among": []} if page == "table" else {"where": cohort})}
    return {name: values for name, values in link.items() if values}


def first_on_page(page: str, k: int, runs: int) -> int:
    """Return the position of the first card on a ``page`` of the gallery, which now scrolls."""
    size = max(2, min(8, 120 // (k * runs))) if k else 24
    return max(0, int(page[:9]) - 1) * size if page.isdecimal() else 0


def header_id(header: Sequence[str]) -> str:
    """Return what ``read`` calls all the files that have this header."""
    return f"header-{hashlib.sha256(ascii(tuple(header)).encode()).hexdigest()[:8]}"


def _patterns(glob: str, folder: Path) -> list[str]:
    """Version 1 matched with ``fnmatch``, in which ``*`` crosses slashes."""
    glob = glob.replace("\\", "/").removeprefix("./")
    if set(glob).isdisjoint("?[{}"):
        return [glob.replace("*", "**")]
    paths = (path.relative_to(folder).as_posix() for path in sorted(folder.rglob("*")))
    matches = [path for path in paths if path == glob or fnmatchcase(path, glob)]
    return list(map(literal, matches or [glob]))
