"""Thresholds in words: where they come from, and what they accept."""

from collections.abc import Iterator

from pathforge_core.confidence.split import Split
from pathforge_core.confidence.sweeps import RULES
from pathforge_core.confidence.threshold_config import Source
from pathforge_core.confidence.thresholds import Thresholds, thresholds_of
from pathforge_core.model.decisions import ABSTAIN, DecisionRule, Decisions
from pathforge_core.model.problem import Problem, note
from pathforge_core.model.scores import ScoreScale
from pathforge_core.model.task import Stage
from pathforge_core.model.text import count
from pathforge_core.views.blocks.choices import Pick
from pathforge_core.views.blocks.view import Block, Text, caution, sentences, view
from pathforge_core.views.shared.request import Request

RULE_TITLES: dict[Source, str] = {
    "knee": "Nearly best F1",
    "first-drop": "First drop in F1",
    "max-f1": "Best F1",
    "precision": "Target precision",
    "file": "From the file",
    "imported": "Imported",
    "flat": "Same for all",
}
RULE_MEANINGS: dict[Source, str] = {
    "knee": "Each threshold is the highest that keeps its class's F1 within 0.005 of its best.",
    "first-drop": "Each threshold is where its class's F1 first falls by over 0.005, which varies "
    "with the sample size.",
    "max-f1": "Each threshold is the lowest at which its class's F1 is highest.",
    "precision": "Each threshold is the lowest at which its class reaches the target precision.",
    "file": "The thresholds were given, or came with the predictions.",
    "imported": "The thresholds are those of an imported file.",
    "flat": "All classes have the same threshold.",
}
DECISION_TITLES: dict[DecisionRule, str] = {
    "top": "Top class",
    "sykepic": "syke-pic",
    "cencoos": "CeNCOOS",
    "whoi": "WHOI",
}
STAGE_TITLES = {"before": "Before", "after": "After", "cross_validated": "After, cross-validated"}
_DECISION_MEANINGS: dict[DecisionRule, str] = {
    "top": "The top class is accepted if its score reaches its threshold.",
    "sykepic": "Of the classes whose score reaches their threshold, the best is accepted.",
    "cencoos": "Of the classes whose score is above their threshold, the best is accepted.",
    "whoi": "If one class is above its threshold it is accepted; if several are, the top class is.",
}
_COMPARED: dict[ScoreScale, str] = {
    "saved": "the scores as saved",
    "percent": "the saved percentages divided by 100",
    "share": "each score's share of its row",
    "softmax": "the softmax of the saved scores",
}


@view
def acceptance(chosen: Thresholds, name: str = "") -> Iterator[Block]:
    """The summary with which the Thresholds page and the ``thresholds`` command begin."""
    yield Text(sentences(name and f"{name}:", headline(chosen)), "answer")
    yield Text(description(chosen))
    yield from chosen.problems
    if not chosen.values.any():
        yield caution("Every threshold is 0, so nothing is rejected.")


def headline(chosen: Thresholds) -> str:
    """State the coverage and the accuracy, cross-validated if that is available."""
    after = chosen.cross_validated or chosen.after
    kept = after.predicted != ABSTAIN
    opening = "Cross-validated, the" if chosen.cross_validated else "The"
    total = count(len(kept), scored_noun(chosen.split, chosen.scored.sample_noun))
    sentence = f"{opening} thresholds accept {kept.sum():,} of {total} ({kept.mean():.1%})"
    if chosen.sweep is None or not kept.any():
        return f"{sentence}."
    sentence += f", and {after.precision:.1%} of those are correct"
    if not chosen.k:
        return f"{sentence}, against {chosen.before.precision:.1%} without thresholds."
    vote = f"{'majority' if chosen.majority else 'plurality'} vote of the top {chosen.k}"
    return f"{sentence}. {vote_outcome(vote, chosen.baseline)}."


def scored_noun(split: Split, noun: str) -> str:
    """Say ``held-out query`` if only some of the samples are scored, unlike on other pages."""
    return f"held-out {noun}" if split.is_holdout else noun


def vote_outcome(vote: str, decisions: Decisions, noun: str = "query") -> str:
    """Begin a sentence on how many queries a vote decides, and how many of those are correct."""
    return (
        f"The {vote} decides {decisions.counts().sum():,} of {count(len(decisions.truth), noun)}"
        f", and gets {decisions.correct.sum():,} right ({decisions.precision:.1%})"
    )


def rule_name(request: Request, rule: Pick[Stage] | None = None) -> str:
    """Name the rule by which samples are right or wrong, to follow the word "by"."""
    rule = rule or request.stage
    name = rule.options[rule.value].lower()
    return (
        f"{name} of the top {request.k}" if request.k and name.endswith("vote") else f"the {name}"
    )


def statement(chosen: Thresholds) -> str:
    raw = f" ({_COMPARED[chosen.split.score.scale]})" if chosen.temperature == 1 else ""
    return f"These thresholds are for temperature {chosen.temperature:.6g}{raw}."


def description(chosen: Thresholds) -> str:
    """Describe every setting that determined the thresholds."""
    threshold_config, decision = chosen.threshold_config, chosen.decider.rule
    votes = (
        f"They apply to each label's votes in the top {chosen.k}; a tie goes to the label that "
        "sorts first, not to the earliest rank."
        if chosen.decider.lab
        else f"They apply to the plurality vote of the top {chosen.k}."
    )
    return sentences(
        statement(chosen),
        chosen.k and votes,
        chosen.decider.lab and f"The rule is that of {DECISION_TITLES[decision]}.",
        _DECISION_MEANINGS[decision],
        RULE_MEANINGS[threshold_config.rule],
        threshold_config.rule == "precision" and f"The target is {threshold_config.target:g}.",
        threshold_config.rule == "flat" and f"It is {threshold_config.flat:g}.",
        threshold_config.overrides
        and f"Overridden: {count(len(threshold_config.overrides), 'class')}.",
        threshold_config.rule in RULES and chosen.split.description,
    )


def remarks(chosen: Thresholds) -> Iterator[Problem]:
    for remark in filter(None, dict.fromkeys(chosen.remarks)):
        pairs = zip(chosen.labels, chosen.remarks, strict=True)
        labels = [label for label, each in pairs if each == remark]
        yield note("threshold-remark", f"{count(len(labels), 'class')} {remark}", found=labels)


def prediction(request: Request) -> str:
    """Say what counts as a run's prediction."""
    if request.operating_point_picks:
        return "Predictions are at the operating point."
    meaning = request.task.prediction_rules[request.stage.value].meaning.format(k=request.k)
    return "Predictions are after thresholds." if request.stage.value == "after" else meaning


def prediction_in_full(request: Request) -> str:
    """As ``prediction``, and also describe the first run's thresholds."""
    if request.stage.value != "after":
        return prediction(request)
    chosen = thresholds_of(request.first, request.k, request.threshold_config)
    meaning = request.task.prediction_rules["after"].meaning.format(k=request.k)
    return sentences(not chosen.decider.lab and meaning, description(chosen))
