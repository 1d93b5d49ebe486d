"""``methods.md``: how the paper's numbers were obtained, and its legends."""

import re
from importlib.metadata import version
from platform import python_version

from pathforge_core.comparison.compare import Comparison
from pathforge_core.comparison.summary.arrangement import ALL
from pathforge_core.comparison.summary.cohorts import Census
from pathforge_core.export.escaping import on_one_line
from pathforge_core.export.paper.contents import Paper
from pathforge_core.export.paper.protocol import definitions, protocol
from pathforge_core.model.text import count
from pathforge_core.stats.resampling import SEED, TIE_PERCENTILE
from pathforge_core.version import VERSION
from pathforge_core.views.blocks.view import join_names, sentences
from pathforge_core.views.table.caption import EXPLORATORY, evaluation_sentences
from pathforge_core.views.table.subgroups import linked_columns

_LIBRARIES = ("NumPy", "SciPy", "pandas", "statsmodels", "Plotly")
#: An underscore within a word is no emphasis.
_ACTIVE = re.compile(
    r"[\\`*\[\]<>~$]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|:(?=//)|(?<=www)\.|^[#+-]"
)
_PREVALENCE = (
    "With two classes, the prevalence was resampled too for the metrics of predicted labels that "
    "depend on it, and for PR AUC."
)
_TIES = (
    "Methods were compared on the same resamples (paired bootstrap, two-sided, at the 5% level). "
    "Among more than two, a method was called significantly different from the best only if the "
    f"gap also exceeded the {TIE_PERCENTILE}th percentile of the range of the methods' bootstrap "
    "errors, which allows for the selection of the best."
)


def software() -> dict[str, str]:
    versions = {name: version(name) for name in _LIBRARIES}
    return {"PathForge Dashboard": VERSION, "Python": python_version(), **versions}


def methods_text(paper: Paper) -> str:
    comparison, methods = paper.comparison, len(paper.comparison.grid.rows)
    samples, metrics, intervals = evaluation_sentences(comparison, paper.request.descriptions())
    (program, release), *others = software().items()
    sections = {
        "Evaluation": [
            sentences(
                paper.catalog.is_synthetic and "All data are synthetic.",
                methods > 1 and f"We compared {count(methods, 'method')}.",
                samples,
                _events(comparison),
            )
        ],
        "Retrieval protocol": protocol(comparison, paper.request.run_set.scope.slices),
        "Metrics": [sentences(metrics, definitions(comparison))],
        "Statistical analysis": [_statistics(paper, intervals)],
        "Software": [
            f"Results were computed with {program} {release}, using "
            f"{join_names([' '.join(each) for each in others])}."
        ],
    }
    lines = ["# Methods"]
    for title, paragraphs in sections.items():
        lines += [f"## {title}", *map(_paragraph, paragraphs)] if any(paragraphs) else []
    lines.append("# Legends")
    for each in (*paper.tables, *paper.figures):
        lines.append(f"`{each.name}`. {_paragraph(each.caption)}")
    return "\n\n".join(lines) + "\n"


def _statistics(paper: Paper, intervals: str) -> str:
    comparison = paper.comparison
    has_classes = any(member.scored.task.has_classes for member in comparison.grid.members())
    has_two_classes = any(each.scored.summary.positive_class for each in comparison.grid.members())
    reference = comparison.spec.options.reference
    return sentences(
        intervals.replace("CIs are", "95% confidence intervals (CIs) are", 1),
        intervals
        and "They are bias-corrected percentile intervals with a correction for small samples"
        + (", stratified by class" if has_classes else "")
        + f" (random seed {SEED}).",
        intervals and has_two_classes and _PREVALENCE,
        comparison.cells["tied_with_best"].notna().any() and _TIES,
        len(comparison.ranked_columns()) > 1
        and "Methods were ranked within each column of the table, with equal values sharing a "
        "rank, and the ranks were averaged.",
        comparison.cells["difference_low"].notna().any()
        and f"Differences from {reference} have CIs from independent resamples of both cohorts.",
        (by := linked_columns(paper.request))
        and f"Subgroups were defined by {join_names([name.partition(':')[0] for name in by])}. "
        + EXPLORATORY,
        *paper.methods,
    )


def _events(comparison: Comparison) -> str:
    """Count each cohort's patients with the event or the positive class."""
    clauses = []
    for column in comparison.grid.columns:
        members = comparison.grid.of_column(column)
        positives = {each.name for m in members if (each := m.scored.summary.positive_class)}
        if (census := Census.of(members)).with_event is None or len(positives) > 1:
            continue
        what = f"were {positives.pop()}" if positives else "had an event"
        kinds = {kind for kind, _ in census.everyone}
        noun = "patient" if "patient" in kinds else members[0].scored.sample_noun
        everyone = count(len(census.everyone), kinds.pop() if kinds == {"case"} else noun)
        where = "" if column == ALL else f" in {column}"
        clauses.append(f"{len(census.with_event):,} of {everyone}{where} {what}")
    return f"In all, {join_names(clauses)}." if clauses else ""


def _paragraph(text: str) -> str:
    """Keep users' text from acting as Markdown, but leave plain prose fit to paste."""
    return _ACTIVE.sub(r"\\\g<0>", on_one_line(text))
