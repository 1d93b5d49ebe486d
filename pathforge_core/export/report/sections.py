"""The report's sections. Each yields blocks, and raises ``InputError`` if it cannot be given."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeAlias

import plotly.graph_objects as go

from pathforge_core.comparison import effects, labels
from pathforge_core.comparison import estimates as comparison
from pathforge_core.comparison import ranking as leaderboard
from pathforge_core.comparison.alignment import align, pairable, unevenness
from pathforge_core.comparison.groups import ranked_groups
from pathforge_core.comparison.side_by_side import differing_settings
from pathforge_core.confidence.calibration import calibration_of
from pathforge_core.confidence.plan import Plan, sources_for
from pathforge_core.confidence.thresholds import thresholds_of
from pathforge_core.confidence.verdicts import Judge, matching, mistakes_first, verdicts
from pathforge_core.export.markup import gallery_html
from pathforge_core.export.report.request import Request
from pathforge_core.figures.acceptance import count_bars, threshold_bars
from pathforge_core.figures.calibration import reliability_diagram
from pathforge_core.figures.heatmaps import confusion_heatmap
from pathforge_core.figures.intervals import effect_bars, ranking_plot
from pathforge_core.figures.labels import label_bars
from pathforge_core.model.problem import InputError, Problem
from pathforge_core.model.text import count
from pathforge_core.stats.resampling import DRAWS, SWAPS, TIE_PERCENTILE
from pathforge_core.stats.unseen import PSEUDO_UNITS
from pathforge_core.tasks.classification.run import ClassifierRun
from pathforge_core.views import sheets
from pathforge_core.views.readings import read_as
from pathforge_core.views.sheet import Sheet
from pathforge_core.workspace import gallery
from pathforge_core.workspace.entry import Entry, stacked
from pathforge_core.workspace.pictures import Pictures

_MOST_DRAWN = 30
_MOST_LABELS = 60
_MOST_PICTURES = 300


class Text(NamedTuple):
    """A paragraph; ``style`` is lead, caption or warning."""

    words: str
    style: str = "caption"


class Markup(NamedTuple):
    """HTML from a template, and so already escaped."""

    html: str


Block: TypeAlias = Text | Markup | Sheet | go.Figure


@dataclass(slots=True)
class Sections:
    """``methods`` grows by a sentence for each thing that was really computed."""

    request: Request
    #: None where ids are to be hidden, since any picture may show one.
    pictures: Pictures | None
    methods: list[str] = field(default_factory=list)

    @property
    def first(self) -> Entry:
        if not self.request.selected:
            raise InputError(Problem("There is no run to show", ""))
        return self.request.selected[0]

    def ranking(self) -> Iterator[Block]:
        entries, metric = self.request.ranked(), self.request.metric
        groups = ranked_groups(entries, metric)
        found, resampling = comparison.standings(tuple(map(tuple, groups)), metric)
        board = comparison.with_intervals(leaderboard.leaderboard(entries, metric), found)
        yield Text(
            f"{leaderboard.headline(groups, metric)} {comparison.ties_sentence(board)}", "lead"
        )
        yield Text(leaderboard.grouping_caution(groups), "warning")
        yield Text(leaderboard.length_caution(entries, metric), "warning")
        if self.pictures:  # A warning's examples may be ids; Problems has it without them.
            yield Text(leaderboard.run_warnings(entries), "warning")
        for entry in self.request.selected:
            if isinstance(entry.run, ClassifierRun) and (roles := read_as(entry.run)):
                how = "; ".join(each.removesuffix(".") for each in roles)
                self.methods.append(f"How {entry.name} was read. {how}.")
        yield sheets.ranking_sheet(board, metric).without("Id")
        if groups:
            self.methods += [
                f"{count(sum(map(len, groups)), 'run')} ranked by {metric.full_title}.",
                metric.meaning,
                f"Status: {leaderboard.status_legend(board)}",
                resampling,
            ]
        if board["low"].notna().any():
            self.methods.append(
                f"Intervals are 95% percentile intervals from {DRAWS:,} seeded draws within "
                "labels, the same for all runs, and corrected for bias. Each draw adds up to "
                f"{PSEUDO_UNITS} pseudo-observations, all right or all wrong, to allow for results "
                "too rare to have been seen. A run is tied with the best unless it is further "
                f"below it than the {TIE_PERCENTILE}th percentile of the range of the runs' "
                "resampling errors, a step that is repeated on the runs that remain."
            )
            yield ranking_plot(board.head(_MOST_DRAWN), title=metric.full_title)
        if groups and len(measured := effects.setting_effects(groups[0], metric)):
            yield Text(effects.effects_sentence(measured, metric), "lead")
            yield from (Text(caution, "warning") for caution in effects.confounding(groups[0])[:4])
            yield effect_bars(measured.head(_MOST_DRAWN), f"Change in {metric.full_title}")

    def comparison(self) -> Iterator[Block]:
        metric, baseline = self.request.metric, self.request.baseline or self.first
        paired, refusals = pairable(list(dict.fromkeys([baseline, *self.request.selected])), metric)
        yield from (
            Text(str(replace(each, examples=(), detail="")), "warning") for each in refusals
        )
        if len(paired) < 2 or paired[0] != baseline:
            raise InputError(Problem("There are no two runs to compare", ""))
        entries = tuple(paired)
        yield Text(
            comparison.verdict(comparison.estimates(entries, metric, baseline), metric, baseline),
            "lead",
        )
        yield Text(f"The baseline is {baseline.name}. {align(entries).description(metric.noun)}")
        yield Text(comparison.selection_caution(entries, self.request.entries, metric), "warning")
        yield Text(unevenness(entries, metric.noun), "warning")
        yield sheets.settings_sheet(differing_settings(entries), baseline.id)
        yield sheets.comparison_sheet(
            comparison.across_metrics(entries, metric.companions(), baseline)
        )
        if metric.k:
            yield Text(leaderboard.length_caution(entries, metric.sibling("map")), "warning")
        aligned = align(entries)
        self.methods.append(
            f"Differences are on the {count(len(aligned.truth), metric.noun)} that the runs share; "
            f"p is two-sided, from {SWAPS:,} random swaps of {aligned.moved(metric.noun)}, and "
            f"Holm-corrected over {count(len(entries) - 1, 'comparison')} for each metric."
        )

    def labels(self) -> Iterator[Block]:
        metric = self.request.metric
        table = labels.per_label(self.request.selected or [self.first], metric)
        yield Text(labels.headline(table, metric), "lead")
        weakest = labels.weakest_first(table, metric)[:_MOST_DRAWN]
        if (total := table["label"].nunique()) > len(weakest):
            yield Text(f"The weakest {len(weakest)} of {total:,} labels are drawn.")
        yield label_bars(table, labels=weakest, title=metric.label_title)

    def confusion(self) -> Iterator[Block]:
        judge = Judge(self.request.metric.k)
        yield Text(f"{judge.meaning} A cell is twice its count over its row and column totals.")
        for entry in self.request.selected:
            matrix = judge.confusion(entry)
            names = matrix.seen()
            names = names if len(names) <= _MOST_LABELS else matrix.most_confused(_MOST_DRAWN)
            yield Text(f"{entry.name}: {matrix.headline(self.request.metric.noun)}", "lead")
            if len(names) < len(matrix.seen()):
                yield Text(f"The {len(names)} most confused labels are drawn.")
            yield confusion_heatmap(matrix.cells("f1", names))

    def thresholds(self) -> Iterator[Block]:
        plan = self.request.plan or Plan(sources_for(self.first)[0])
        chosen = thresholds_of(self.first, self.request.metric.k, plan)
        self.methods.append(chosen.description())
        yield Text(f"{self.first.name}: {chosen.headline()}", "lead")
        yield Text(chosen.description())
        yield from (Text(problem.finding, "warning") for problem in chosen.problems)
        if chosen.sweep is None:
            yield count_bars(chosen.counts().nlargest(_MOST_DRAWN, "before"))
            return
        classes = chosen.per_class().sort_values("f1_before", kind="stable")
        yield sheets.totals_sheet(stacked({self.first: chosen.totals()}))
        yield threshold_bars(classes.head(_MOST_LABELS))
        yield sheets.class_threshold_sheet(classes)

    def calibration(self) -> Iterator[Block]:
        found = calibration_of(
            self.first, self.request.metric.k, (self.request.plan or Plan()).holdout, None
        )
        yield Text(f"{self.first.name}: {found.headline()}", "lead")
        yield Text(found.caution, "warning")
        yield sheets.calibration_sheet(stacked({self.first: found.table()}))
        self.methods.append("ECE is of the top label, in 15 bins of equal width.")
        if "After" in found.stages:
            self.methods.append(f"The temperature minimises the NLL. {found.split.description}")
        for name, stage in list(found.stages.items())[:2]:
            yield Text(f"{name} scaling")
            yield reliability_diagram(stacked({self.first: stage.reliability()}))

    def failures(self) -> Iterator[Block]:
        judge, entries = Judge(self.request.metric.k), self.request.selected
        wrong = mistakes_first(matching(verdicts(self.first, judge), outcome="wrong"))
        size = min(12, max(1, _MOST_PICTURES // ((judge.k or 1) * len(entries))))
        cards = gallery.cards(wrong.head(size), entries, judge, self.pictures)
        shown = f" The {len(cards)} most confident follow." if len(cards) > 1 else ""
        yield Text(
            f"{self.first.name} gets {count(len(wrong), self.request.metric.noun)} wrong.{shown}",
            "lead",
        )
        yield Markup(gallery_html(cards if self.pictures else gallery.with_pseudonyms(cards)))
