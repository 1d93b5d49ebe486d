"""What the user has said of the layout: in ``dashboard.yaml``, in the options, and in a link."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from pathforge_core.formats.layout import Layout
from pathforge_core.formats.path_pattern import PathPattern, literal, path_pattern
from pathforge_core.formats.predictions.classes import read_class_names
from pathforge_core.inference.previews import FilePreview
from pathforge_core.model.options import OPTIONS, Options
from pathforge_core.model.problem import InputError, Problem, refuse, warn
from pathforge_core.model.rule import ROLES, SURVIVAL_ROLES, Rule
from pathforge_core.sources.by_layout import LayoutFile
from pathforge_core.sources.location import CLASSIFIER_FOLDER
from pathforge_core.sources.predictions.joining import LabelSource


@dataclass(frozen=True)
class Given:
    """The options override the file's rules, and a link's rules override both."""

    from_file: Layout
    from_options: Rule
    from_link: Layout
    #: As ``--pattern``, and the path from the layout's folder to the opened one.
    pattern: PathPattern | None
    prefix: str
    #: Warnings of options that some files could not follow.
    problems: list[Problem] = field(default_factory=list)

    @classmethod
    def of(
        cls,
        rules: Sequence[Rule],
        options: Options,
        linked: Sequence[Rule],
        pattern: str,
        prefix: str,
    ) -> Self:
        if pattern and not path_pattern(pattern).has_fields:
            remedy = "Write it like {method}/{cohort}/fold_{fold}.csv."
            raise refuse(
                "bad-pattern", "The pattern needs a setting's name in each pair of braces", remedy
            )
        parsed = path_pattern(pattern) if pattern else None
        return cls(Layout(tuple(rules)), _rule_of(options), Layout(tuple(linked)), parsed, prefix)

    @cached_property
    def stated(self) -> Layout:
        return Layout((*self.from_file.rules, *self.from_link.rules))

    def for_header(self, path: str) -> Rule:
        """Return enough of a file's rule to find its table."""
        rule = self.stated.of(path).rule
        return rule if rule.label else replace(rule, label=self.from_options.label)

    def rules_for(self, previews: Mapping[LayoutFile, FilePreview]) -> dict[LayoutFile, Rule]:
        """An option that names a column applies only to the files that have it, unless none has."""
        options, distinct = self.from_options, set(previews.values())
        named = {role: options.named(role) for role in ROLES if options.named(role)}
        known = [role for role in named if any(each.has(*named[role]) for each in distinct)]
        merged: dict[object, Rule] = {}
        rules = {}
        for file, preview in previews.items():
            lacking = tuple(x for x in known if preview.header and not preview.has(*named[x]))
            weaker, linked = self.from_file.of(file.path).rule, self.from_link.of(file.path).rule
            if (key := (weaker, lacking, linked)) not in merged:
                own = options.without(*lacking)
                merged[key] = linked if linked.holds else linked.over(own.over(weaker))
            rules[file] = merged[key]
            # In a study of several tasks, most files have no reason to have a time or a risk.
            missed = [
                x
                for role in lacking
                for x in named[role]
                if role not in SURVIVAL_ROLES or preview.holds_values
            ]
            if missed and not (preview.is_summary or preview.other_content):
                names = ", ".join(missed)
                cause = f"The file lacks {names}, so the option that names it is not applied"
                self.problems.append(
                    warn("option-unused", cause, "Check how it was read.", file=file.files.path)
                )
        return rules

    def has_pattern_for(self, path: str) -> bool:
        return bool(self.stated.of(path).pattern or self.by_pattern(path))

    def by_pattern(self, path: str) -> str:
        """Return ``pattern`` as it matches a path from the layout's folder, or blank.

        It may begin at that folder, at the opened one, or at ``eval_classification``.
        """
        if not self.pattern:
            return ""
        inside = "".join(path.rpartition(f"{CLASSIFIER_FOLDER}/")[:2])
        for start in (self.prefix, inside, ""):
            if path.startswith(start) and self.pattern.settings(path[len(start) :]):
                return literal(start) + self.pattern.text
        return ""


def _rule_of(options: Options) -> Rule:
    keys = {OPTIONS[name].rule: x for name, x in options.given().items() if OPTIONS[name].rule}
    if len(predictions := options.prediction_column) > 1:
        keys["models"] = predictions
    elif predictions:
        keys["prediction"] = predictions[0]
    with suppress(InputError):  # Each run reports a file that cannot be read.
        keys["class_names"] = read_class_names(options.class_names) if options.class_names else ()
    with suppress(InputError):  # The label column may be one of the annotations.
        labels = options.label_column and LabelSource.of(options)
        if labels and labels.column in labels.load().columns:
            del keys["label"]
    return Rule(**keys)
