"""Every option, declared once.

The command line's flags, the keys of ``dashboard.yaml``, the parameters of a link, an export's
provenance and the manual's table of options all come from the fields of ``Options``.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args, get_origin

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationError

from pathforge_core.model.decisions import DecisionRule
from pathforge_core.model.operating_point import OperatingPoint
from pathforge_core.model.rule import NONE, TaskName
from pathforge_core.model.scores import ScoreKind

Level = Literal["slide", "patient"]
LEVEL_CHOICES: tuple[Level, ...] = get_args(Level)
Reduction = Literal["mean", "max"]
REDUCTIONS: tuple[Reduction, ...] = get_args(Reduction)


@dataclass(frozen=True, eq=False)
class Option:
    """What the front ends need to know of a field of ``Options``, besides its type.

    Parameters
    ----------
    help : str
        The text in ``--help`` and in the manual.
    metavar : str, default="NAME"
        What stands for the value there. ``FILE``, ``DIR`` and ``PATH`` must exist.
    flags : tuple of str, optional
        The default is the field's name, with dashes.
    url : str, optional
        Its parameter in a link.
    url_values : mapping, optional
        The values that a link spells differently, by their spelling.
    rule : str, optional
        The key of the layout's rules that it sets.
    resets : tuple of str, optional
        The options that a weaker source no longer sets, once this one is given.
    shapes_table : bool, default=False
        Whether it is for ``table`` and ``export``, rather than for reading PATH.
    can_be_none : bool, default=False
        Whether the word ``none`` switches it off.
    is_in_file : bool, default=True
        Whether ``dashboard.yaml`` can hold it.

    Examples
    --------
    >>> class Options(BaseModel):
    ...     site_column: Annotated[str, Option("The column of sites.", url="site")] = ""
    """

    help: str
    metavar: str = "NAME"
    flags: tuple[str, ...] = ()
    url: str = ""
    url_values: Mapping[str, Any] = field(default_factory=dict)
    rule: str = ""
    resets: tuple[str, ...] = ()
    shapes_table: bool = False
    can_be_none: bool = False
    is_in_file: bool = True


def _as_texts(given: Any) -> tuple[str, ...]:
    values = [given] if isinstance(given, str | int | dict) else list(given)
    if any(isinstance(value, dict) for value in values):
        raise ValueError('Put a value with a colon in quotes, as in "age:60".')
    return tuple(dict.fromkeys(map(str, values)))


def _as_settings(given: Any) -> tuple[str, ...]:
    """Commas may separate the settings of an axis."""
    return tuple(filter(None, map(str.strip, ",".join(_as_texts(given)).split(","))))


def _as_viewer_url(url: str) -> str:
    if url and not (url.startswith(("http://", "https://")) and "{slide}" in url):
        raise ValueError("viewer_url must begin with https:// or http://, and hold {slide}.")
    return url


_Texts = Annotated[tuple[str, ...], BeforeValidator(_as_texts)]
_Settings = Annotated[tuple[str, ...], BeforeValidator(_as_settings)]
_Path = Annotated[Path, AfterValidator(Path.expanduser)] | None
_Paths = Annotated[
    tuple[Annotated[Path, AfterValidator(Path.expanduser)], ...],
    BeforeValidator(lambda given: [given] if isinstance(given, str | Path) else given),
]
_ANY_CASE = BeforeValidator(lambda given: given.lower() if isinstance(given, str) else given)
_AS_POINT = AfterValidator(lambda text: text and str(OperatingPoint.parse(text)))


class Options(BaseModel):
    """The fields are the arguments of ``open_project`` and ``summary_table``. Blank is inferred."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    config: Annotated[
        _Path, Option("The PathForge config that made the runs.", "FILE", is_in_file=False)
    ] = None
    annotations: Annotated[
        _Path,
        Option(
            "Labels to use, or a clinical sheet: a table or, for classifiers, a folder.", "PATH"
        ),
    ] = None
    label_column: Annotated[str, Option("The column of true labels or values.", rule="label")] = ""
    prediction_column: Annotated[
        _Texts, Option("The column of predicted labels or values, or one for each model.")
    ] = ()
    confidence_column: Annotated[
        str, Option("The column of the prediction's confidence.", rule="confidence")
    ] = ""
    score_columns: Annotated[
        _Texts,
        Option(
            "The column of a binary classifier's score, or one for each class or model.",
            flags=("--score-column",),
            rule="scores",
        ),
    ] = ()
    scores: Annotated[
        ScoreKind | None, _ANY_CASE, Option("The scores' kind.", rule="score_kind")
    ] = None
    id_column: Annotated[str, Option("The column of sample ids.", rule="id")] = ""
    patient_column: Annotated[str, Option("The column of patient ids.", rule="patient")] = ""
    split_column: Annotated[str, Option("The column of train, val or test.", rule="split")] = ""
    fold_column: Annotated[str, Option("The column of folds.", rule="fold")] = ""
    ignore_label: Annotated[
        _Texts, Option("Leave out the samples with this true label.", "VALUE", rule="ignore_label")
    ] = ()
    positive_class: Annotated[
        str,
        Option("The positive one of two classes. By default 1, yes or the rarer.", url="positive"),
    ] = ""
    class_names: Annotated[_Path, Option("One class name per line, in score order.", "FILE")] = None
    task: Annotated[TaskName | None, _ANY_CASE, Option("What is predicted.", rule="task")] = None
    time_column: Annotated[str, Option("The time to the event or to censoring.", rule="time")] = ""
    event_column: Annotated[str, Option("The column in which 1 is an event.", rule="event")] = ""
    censored_column: Annotated[
        str, Option("The column in which 1 is censored.", rule="censored")
    ] = ""
    risk_column: Annotated[str, Option("A survival model's score.", rule="risk")] = ""
    higher_is_longer: Annotated[
        bool | None,
        Option(
            "Whether a higher score means longer survival. By default its name decides.",
            flags=("--higher-is-longer/--higher-is-shorter",),
            rule="higher_is_longer",
        ),
    ] = None
    pattern: Annotated[
        str, Option("The settings in a path, as in {method}/{cohort}/fold_{fold}.csv.", "TEXT")
    ] = ""
    thresholds: Annotated[_Path, Option("A file of class thresholds to apply.", "FILE")] = None
    decision: Annotated[
        DecisionRule | None,
        _ANY_CASE,
        Option("How scores and thresholds become a label. By default the file's rule, or top."),
    ] = None
    class_map: Annotated[
        _Path,
        Option(
            "A table that groups or renames classes.",
            "FILE",
            resets=("class_column", "group_column"),
        ),
    ] = None
    class_column: Annotated[str, Option("The class map's column of classes.")] = ""
    group_column: Annotated[str, Option("The class map's column of groups.")] = ""
    level: Annotated[
        Level | None,
        _ANY_CASE,
        Option(
            "Aggregate scores by slide or by patient. By default each row is one sample.",
            url="level",
            url_values={"rows": NONE},
            can_be_none=True,
        ),
    ] = None
    reduce: Annotated[
        Reduction | None,
        _ANY_CASE,
        Option("How a level aggregates. By default the mean.", url="reduce"),
    ] = None
    combine_folds: Annotated[
        bool | None,
        Option(
            "Pool a model's disjoint folds, and ensemble folds on the same samples.",
            flags=("--combine-folds/--no-combine-folds",),
            url="pool",
            url_values={"folds": True, "no": False},
        ),
    ] = None
    artifacts_dir: Annotated[_Path, Option("PathForge's folder of HDF5 files.", "DIR")] = None
    thumbnails: Annotated[_Path, Option("A folder of pictures named after the ids.", "DIR")] = None
    slides_dir: Annotated[
        _Paths, Option("A folder of whole-slide files. By default the config's.", "DIR")
    ] = ()
    viewer_url: Annotated[
        str,
        AfterValidator(_as_viewer_url),
        Option("The address of a slide in your own viewer, with {slide} in it.", "URL"),
    ] = ""
    raw_dir: Annotated[_Path, Option("The folder of IFCB .hdr, .adc and .roi files.", "DIR")] = None

    metrics: Annotated[
        _Texts,
        Option(
            "A metric, such as auroc or map_at_5.", "METRIC", ("-m", "--metric"), shapes_table=True
        ),
    ] = ()
    rows: Annotated[
        _Settings, Option("A setting for the rows.", url="rows", shapes_table=True)
    ] = ()
    columns: Annotated[
        _Settings, Option("A setting for the columns.", url="columns", shapes_table=True)
    ] = ()
    over: Annotated[
        _Settings,
        Option(
            "A setting to average over, besides folds and seeds.", url="over", shapes_table=True
        ),
    ] = ()
    operating_point: Annotated[
        str,
        _AS_POINT,
        Option(
            "For two classes: sensitivity=X, specificity=X, youden, or a fixed cut-off.",
            "RULE",
            url="operating_point",
            shapes_table=True,
            can_be_none=True,
        ),
    ] = ""
    fit_on: Annotated[
        str,
        Option(
            "The cohort to fit the cut-off on.", url="fit_on", shapes_table=True, can_be_none=True
        ),
    ] = ""
    reference: Annotated[
        str,
        Option(
            "Add each cohort's difference from this one.",
            url="reference",
            shapes_table=True,
            can_be_none=True,
        ),
    ] = ""
    by: Annotated[
        _Texts,
        Option(
            "Add subgroups by this column. Numbers are cut at their tertiles, or at the cuts.",
            "COLUMN[:CUT,CUT]",
            url="by",
            shapes_table=True,
            can_be_none=True,
        ),
    ] = ()

    def given(self) -> dict[str, Any]:
        """Return the options that are not blank."""
        return {name: value for name, value in self if not _is_blank(value)}

    def merged(self, **stronger: Any) -> Self:
        """Override these options by those of a stronger source, unless they are blank there.

        The file is the weakest source, then the command line or Python, then a link. Raise
        ``ValueError`` for an invalid value.
        """
        stronger = {name: value for name, value in stronger.items() if not _is_blank(value)}
        reset = {other for name in stronger for other in OPTIONS[name].resets}
        off = {name for name, value in stronger.items() if _switches_off(name, value)}
        if "operating_point" in off:
            reset.add("fit_on")
        values = {name: value for name, value in self.given().items() if name not in reset}
        values = {name: value for name, value in (values | stronger).items() if name not in off}
        try:
            return self.model_validate(values)
        except ValidationError as error:
            fault = error.errors()[0]
            expected = fault["msg"].removeprefix("Input should be ").partition(", unable")[0]
            invalid = ValueError(f"{fault['loc'][0]} must be {expected}, not {fault['input']!r}.")
            raise fault.get("ctx", {}).get("error", invalid) from None

    def in_link(self) -> dict[str, list[str]]:
        """Return the parameters of a link that state these options, whatever the server's are."""
        link = {}
        for name, option in OPTIONS.items():
            value = getattr(self, name) or (NONE if option.can_be_none else getattr(self, name))
            named = [text for text, meant in option.url_values.items() if meant == (value or False)]
            if option.url and (texts := named or ([] if _is_blank(value) else _as_texts(value))):
                link[option.url] = list(texts)
        return link

    @property
    def point(self) -> OperatingPoint | None:
        return OperatingPoint.parse(self.operating_point) if self.operating_point else None


OPTIONS: dict[str, Option] = {
    name: next(each for each in info.metadata if isinstance(each, Option))
    for name, info in Options.model_fields.items()
}
_NAMED = re.compile(f"`({'|'.join(OPTIONS)})`")


def flags_of(name: str) -> tuple[str, ...]:
    return OPTIONS[name].flags or (f"--{name.replace('_', '-')}",)


def with_flags(text: str) -> str:
    """Spell the options that a problem names in backticks as the command line does."""
    return _NAMED.sub(lambda match: flags_of(match[1])[-1].partition("/")[0], text)


def option_for(key: str) -> str:
    """Return the name of the option that sets a key of the layout's rules."""
    return next(
        name
        for name, option in OPTIONS.items()
        if key == (option.rule or name.removesuffix("_column"))
    )


def choices_of(name: str) -> tuple[str, ...]:
    """Return the values of an option that is a choice. Any other option has none."""
    kinds = get_args(Options.model_fields[name].annotation)
    return tuple(x for kind in kinds if get_origin(kind) is Literal for x in get_args(kind))


def _is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str | tuple | list) and not value)


def _switches_off(name: str, value: Any) -> bool:
    return OPTIONS[name].can_be_none and value in (NONE, [NONE], (NONE,))
