"""Building a gallery's cards from samples' annotations, predictions and hits."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import pandas as pd

from pathforge_core.comparison.one_sample import predictions_of
from pathforge_core.confidence.predicted_labels import (
    DecisionConfig,
)
from pathforge_core.model.problem import InputError
from pathforge_core.model.ranking import NamedHits
from pathforge_core.model.run import Run
from pathforge_core.model.samples import MIXED, SampleTable, can_define_subgroups
from pathforge_core.model.text import count
from pathforge_core.views.blocks.choices import Pick
from pathforge_core.views.blocks.gallery import Card, Cards, Gallery, Hit, Result, Sample, ShownRun
from pathforge_core.views.blocks.view import Block, Text
from pathforge_core.views.shared.request import Request
from pathforge_core.workspace.pictures import NO_PICTURE
from pathforge_core.workspace.scored_run import ScoredRun
from pathforge_core.workspace.slide_files import PATH_COLUMN

#: Whether there are pictures is judged by this many of the cards.
_SEARCHED_FOR_PICTURES = 40
TILES_NEED_SCALE = (
    "The tiles that the run selected are outlined where its representation is cached, on the slide "
    "file or on a thumbnail of under 1,200 pixels. PathForge does not record a larger one's scale."
)
_NO_RESULT = Result(support="no result")


class CardSpec(NamedTuple):
    """What cards show besides their samples. It can be a key of the cache."""

    #: The samples are those of the first run.
    runs: tuple[ScoredRun, ...]
    colors: tuple[str, ...]
    decision_config: DecisionConfig
    #: The column of the annotations to show, if any.
    note: str

    @classmethod
    def of(cls, request: Request, runs: Sequence[ScoredRun] = ()) -> "CardSpec":
        """The default is the selected runs."""
        runs = tuple(runs or request.readable)
        has_stages = request.task.has_classes and runs[0].summary.status != "saved"
        config = request.decision_config if has_stages else DecisionConfig(request.k)
        colors = tuple(request.colors.get(scored.id, "") for scored in runs)
        return cls(runs, colors, config, note_pick(request).value)

    def cards(self, table: pd.DataFrame, *, with_results: bool = True) -> Cards:
        """Make a card for each row of a table that has the columns query and label."""
        sample_of, ids = _describer(annotations_of(self.runs[0]), self.note), list(table["query"])
        labels = (x if isinstance(x, str) else f"true {x:.4g}" for x in table["label"])
        runs = self.runs if with_results else ()
        results = [self._results(scored, ids, sample_of) for scored in runs]
        rows = zip(map(sample_of, ids, labels), *results, strict=True)
        shown = [
            ShownRun(scored.id, scored.name, color, _score_name(scored))
            for scored, color in zip(runs, self.colors, strict=False)
        ]
        return Cards([Card(sample, own) for sample, *own in rows], shown)

    def _results(
        self, scored: ScoredRun, ids: list[str], sample_of: Callable[[str, str], Sample]
    ) -> Iterator[Result]:
        rows, named = _rows_by_id(scored, self.decision_config, ids), hits_of(scored)
        for id in ids:
            row = rows.get(id)
            if named and id in named.rows:
                hits = _hits(named, id, self.decision_config.k, sample_of)
                predicted, correct = (row.predicted, row.correct) if row else ("", None)
                yield Result(predicted, correct, _about_hits(hits, predicted), hits)
            elif row is None:
                yield _NO_RESULT
            elif not scored.task.has_classes:
                yield Result(f"{row.predicted:.4g}", None, f"error {row.error:.3g}")
            else:
                support = "" if math.isnan(row.confidence) else f"confidence {row.confidence:.3f}"
                yield Result(row.predicted, row.correct, support)


def gallery(
    request: Request, name: str, cards: Cards, run: Run | None = None, **layout: Any
) -> Iterator[Block]:
    """Show a page's only gallery, after the reason if it has no pictures."""
    block = gallery_block(request, name, cards, run, **layout)
    if (zoom := request.choices.text("zoom")) and all(x.sample.id != zoom for x in cards.cards):
        request.choices.reject("zoom", [zoom])
    if block.pictures and cards.cards and not block.has_pictures:
        yield Text(str(NO_PICTURE), "hint")
    yield block


def gallery_block(
    request: Request, name: str, cards: Cards, run: Run | None = None, **layout: Any
) -> Gallery:
    """The pictures are those of ``run``, and by default of the first selected one."""
    pictures = request.run_set.pictures(run or request.first.run) if request.has_pictures else None
    some = cards.cards[:: math.ceil(len(cards.cards) / _SEARCHED_FOR_PICTURES) or 1]
    has_pictures = bool(pictures and pictures.has_any(card.sample.id for card in some))
    return Gallery(name, cards, pictures, has_pictures, **layout)


def note_pick(request: Request) -> Pick[str]:
    """Offer the annotations that a card can show beneath its patient."""
    columns = annotations_of(request.first).columns
    names = {name: name for name in columns if can_define_subgroups(name) and name != PATH_COLUMN}
    return request.choices.pick("Annotation", "note", {"": "None"} | names)


def annotations_of(scored: ScoredRun) -> SampleTable:
    """Return the table of a run's samples and references, which is empty if it cannot be read."""
    with suppress(InputError):
        shared = scored.run.annotations()
        return shared.table() if shared else scored.run.load(scored.scope).samples.table
    return SampleTable((), {})


def hits_of(scored: ScoredRun) -> NamedHits | None:
    with suppress(InputError):
        return scored.run.hits(scored.scope)
    return None


def _score_name(scored: ScoredRun) -> str:
    return named.score_name if (named := hits_of(scored)) else "score"


def _describer(table: SampleTable, note: str) -> Callable[[str, str], Sample]:
    """Return a function from an id and a label to the sample."""

    def by_id(texts: Iterable[str]) -> dict[str, str]:
        return {id: x for id, x in zip(table.ids, texts, strict=False) if x not in (id, MIXED)}

    patients = by_id(table.columns.get("patient") or table.columns.get("case", ()))
    notes = by_id(table.columns.get(note, ()))
    return lambda id, label: Sample(id, label, patients.get(id, ""), notes.get(id, ""))


def _rows_by_id(
    scored: ScoredRun, decision_config: DecisionConfig, ids: list[str]
) -> Mapping[Any, Any]:
    with suppress(InputError):
        tables = (x[x["query"].isin(ids)] for x in predictions_of(scored, decision_config))
        return {row.query: row for table in tables for row in table.itertuples()}
    return {}


def _hits(
    named: NamedHits, query: str, k: int, sample_of: Callable[[str, str], Sample]
) -> list[Hit]:
    own = named.label_of(query)
    return [
        Hit(sample_of(id, label), rank, score, label == own if rank and own and label else None)
        for rank, id, label, score in named.top(query, k)
    ]


def _about_hits(hits: Sequence[Hit], predicted: str) -> str:
    """Count the votes for the prediction, and any majority of hits that are from one patient."""
    if not (voters := [hit.sample for hit in hits if hit.rank]):
        return "no hits"
    votes, total = sum(each.label == predicted for each in voters), count(len(voters), "hit")
    most = max(Counter(each.patient or each.id for each in voters).values())
    clauses = [f"{votes} of {total}"] if votes and predicted else []
    if most > max(1, len(voters) / 2):
        clauses.append(f"{most}{'' if clauses else f' of {total}'} from one patient")
    return ", ".join(clauses)
