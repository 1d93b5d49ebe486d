"""Layouts with other names than the samples have: each gives the right figures, or a stop whose
remedy does. The right figures are scikit-learn's, on the arrays that the tables are made from."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit, softmax
from sklearn.metrics import log_loss, recall_score

from tests.conftest import cli
from tests.problems import codes_in

ROWS = 150
RNG = np.random.default_rng(9)
NOISE, COIN = RNG.random(ROWS), RNG.integers(0, 2, ROWS)


class Model:
    def __init__(self, *classes):
        self.classes, size = np.array(classes), len(classes)
        self.codes = RNG.choice(size, ROWS, p=softmax(np.arange(size) / 2))
        self.logits = 1.5 * RNG.normal(size=(ROWS, size)) + 2.5 * np.eye(size)[self.codes]
        self.chances = softmax(self.logits, axis=1)
        self.top, self.confidence = self.chances.argmax(axis=1), self.chances.max(axis=1)
        self.truth, self.guess = self.classes[self.codes], self.classes[self.top]

    def scores(self, pattern, names=None, values=None):
        values = self.chances if values is None else values
        names = self.classes if names is None else names
        return {pattern.format(name): values[:, at] for at, name in enumerate(names)}

    def ranks(self, label, score, depth, first=1):
        order, columns = (-self.chances).argsort(axis=1), {}
        for rank in range(depth):
            columns[label.format(rank + first)] = self.classes[order[:, rank]]
            columns[score.format(rank + first)] = self.chances[np.arange(ROWS), order[:, rank]]
        return columns

    def figures(self, has_scores, rows=slice(None)):
        truth, top = self.codes[rows], self.top[rows]
        return {
            "n": len(truth),
            "accuracy": np.mean(truth == top),
            # Unlike accuracy and F1, recall shows when truth and prediction are swapped.
            "macro_recall": recall_score(truth, top, average="macro"),
            "nll": log_loss(truth, self.chances[rows]) if has_scores else None,
        }


TWO, THREE = Model("benign", "tumour"), Model("HER2+", "HER2-", "triple negative")
P = TWO.chances[:, 1]
WORDS = Model("fern", "moss", "reed")
BOOKKEEPING = Model("loss", "margin", "gain")


def write(tmp_path, columns, **csv):
    pd.DataFrame(columns).to_csv(tmp_path / "p.csv", index=False, **csv)
    return tmp_path / "p.csv"


def read(path, *options):
    result = cli("classify", path, *options, "--format", "json")
    (record,) = json.loads(result.stdout)
    return record, result.stderr


def assert_right(record, figures):
    assert {key: record[key] for key in figures} == pytest.approx(figures)


def cases(**named):
    return [pytest.param(*case, id=name) for name, case in named.items()]


WITH_SCORES = cases(
    prefix=(WORDS, {"gold": WORDS.truth, **WORDS.scores("net.out_{}")}),
    suffix=(WORDS, {"label": WORDS.truth, **WORDS.scores("{}_probability")}),
    brackets=(THREE, {"truth": THREE.truth, **THREE.scores("P({})")}),
    spaced=(THREE, {"Truth": THREE.truth, **THREE.scores("Confidence [{}]")}),
    squeezed=(
        THREE,
        {"y": THREE.truth, **THREE.scores("p.{}", ["HER2+", "HER2-", "TripleNegative"])},
    ),
    tidymodels=(
        WORDS,
        {"plant": WORDS.truth, ".pred_class": WORDS.guess, **WORDS.scores(".pred_{}")},
    ),
    mlr3=(WORDS, {"truth": WORDS.truth, "response": WORDS.guess, **WORDS.scores("prob.{}")}),
    h2o=(TWO, {"predict": TWO.top, **TWO.scores("p{}", "01"), "target": TWO.codes}),
    r_numbers=(WORDS, {"obs": WORDS.codes, **WORDS.scores("X{}", "012"), "Resample": COIN}),
    features_x0_x1=(TWO, {"x0": NOISE, "x1": P**2, "y": TWO.codes, "score": P}),
    class_is_the_prediction=(WORDS, {"class": WORDS.guess, "y": WORDS.truth, **WORDS.scores("{}")}),
    label_and_its_name=(WORDS, {"label": WORDS.codes, "kind": WORDS.truth, **WORDS.scores("p_{}")}),
    named_by_predictions=(
        WORDS,
        {"y": WORDS.truth, "pred": WORDS.guess, **WORDS.scores("p{}", "012")},
    ),
    numbered_by_predictions=(WORDS, {"y": WORDS.codes, "pred": WORDS.top, **WORDS.scores("p_{}")}),
    counted_from_one=(
        WORDS,
        {"y": WORDS.codes + 1, "pred": WORDS.top + 1, **WORDS.scores("p{}", "012")},
    ),
    one_hot_beside=(
        WORDS,
        {"label": WORDS.truth, **WORDS.scores("is_{}", values=np.eye(3, dtype=int)[WORDS.codes])}
        | WORDS.scores("prob_{}"),
    ),
    bare_one_hot_beside=(
        WORDS,
        {"label": WORDS.truth, **WORDS.scores("{}", values=np.eye(3, dtype=int)[WORDS.codes])}
        | WORDS.scores("pred_{}"),
    ),
    all_ranks=(WORDS, {"actual": WORDS.truth, **WORDS.ranks("top{}_class", "top{}_p", 3)}),
    ranks_of_numbers=(
        TWO,
        {"Y": TWO.codes, "Pred_0": TWO.top, "p_0": TWO.confidence}
        | {"Pred_1": 1 - TWO.top, "p_1": 1 - TWO.confidence},
    ),
    ranks_without_labels=(
        TWO,
        {"y": TWO.codes, "pred": TWO.top, "p_0": TWO.confidence, "p_1": 1 - TWO.confidence},
    ),
    score_is_a_confidence=(TWO, {"y_true": TWO.codes, "y_pred": TWO.top, "score": TWO.confidence}),
    score_is_a_probability=(TWO, {"truth": TWO.truth, "pred": TWO.guess, "score": P}),
    score_is_of_class_0=(TWO, {"y_true": TWO.codes, "y_pred": TWO.top, "prob": 1 - P}),
    score_is_a_logit=(TWO, {"y_true": TWO.codes, "y_pred": TWO.top, "score": logit(P)}),
    confidence_is_a_probability=(TWO, {"gt": TWO.codes, "pred": TWO.top, "confidence": P}),
    both_scores=(TWO, {"gt": TWO.codes, "pred": TWO.top, "conf": TWO.confidence, "prob": P}),
    old_pycaret=(
        TWO,
        {"age": 80 * NOISE, "sex": COIN, "target": TWO.codes, "Label": TWO.top, "Score": P},
    ),
    score_among_features=(
        TWO,
        {"label": TWO.codes, "quality_score": NOISE, "sex": COIN, "prob": P},
    ),
    classes_called_loss=(BOOKKEEPING, {"label": BOOKKEEPING.truth, **BOOKKEEPING.scores("{}")}),
    a_real_loss=(WORDS, {"label": WORDS.truth, **WORDS.scores("{}"), "loss": NOISE}),
    booleans=(TWO, {"label": TWO.codes == 1, "prediction": TWO.top, "probability": P}),
)
TOP_ONLY = cases(
    two_of_three_ranks=(WORDS, {"label": WORDS.truth, **WORDS.ranks("pred_{}", "prob_{}", 2)}),
    one_rank=(WORDS, {"label": WORDS.truth, **WORDS.ranks("top{}_label", "top{}_prob", 1)}),
    sorted_scores=(
        WORDS,
        {"label": WORDS.codes, "pred": WORDS.top}
        | WORDS.scores("p_{}", "012", -np.sort(-WORDS.chances, axis=1)),
    ),
    camel_case=(
        WORDS,
        {"TrueClass": WORDS.truth, "PredictedClass": WORDS.guess, "Score": WORDS.confidence},
    ),
    label_is_the_prediction=(
        WORDS,
        {"true_plant": WORDS.truth, "label": WORDS.guess, "score": WORDS.confidence},
    ),
    numbers_and_names=(
        WORDS,
        {
            "pred": WORDS.top,
            "pred_name": WORDS.guess,
            "label": WORDS.truth,
            "conf": WORDS.confidence,
        },
    ),
    unnamed=(
        WORDS,
        {"label": WORDS.truth, "call": WORDS.guess, "sureness": WORDS.confidence, "purity": NOISE},
    ),
)


@pytest.mark.parametrize(("model", "columns"), WITH_SCORES)
def test_a_table_with_all_scores_is_read_with_no_option(tmp_path, model, columns):
    assert_right(read(write(tmp_path, columns))[0], model.figures(has_scores=True))


@pytest.mark.parametrize(("model", "columns"), TOP_ONLY)
def test_a_table_with_the_top_score_is_read_with_no_option(tmp_path, model, columns):
    record, _ = read(write(tmp_path, columns))
    assert_right(record, model.figures(has_scores=False))
    bins = np.ceil(15 * model.confidence).astype(int)
    gaps = np.bincount(bins, (model.top == model.codes) - model.confidence)
    assert record["ece"] == pytest.approx(abs(gaps).sum() / ROWS)


@pytest.mark.parametrize(("model", "columns"), [*WITH_SCORES, *TOP_ONLY])
def test_neither_the_order_of_columns_nor_their_case_matters(tmp_path, model, columns):
    turned = {name.upper(): values for name, values in reversed(columns.items())}
    record, _ = read(write(tmp_path, turned))
    assert record["macro_recall"] == pytest.approx(model.figures(False)["macro_recall"])


@pytest.mark.parametrize(
    ("model", "columns", "guess"),
    cases(
        truth=(WORDS, {"plant": WORDS.truth, **WORDS.scores("prob_{}")}, "plant"),
        beside_a_hint=(
            TWO,
            {"diagnosis": COIN, "died": TWO.codes, "pred": TWO.top, "p": P},
            "died",
        ),
        binary_truth=(TWO, {"relapse": TWO.codes, "sex": COIN, "score": P}, "relapse"),
        score=(TWO, {"label": TWO.codes, "purity": NOISE, "resnet": P}, "resnet"),
        logits=(
            WORDS,
            {"label": WORDS.codes, **WORDS.scores("z{}", "012", WORDS.logits)},
            "z0, z1, z2",
        ),
    ),
)
def test_the_only_candidate_is_taken_and_shown(tmp_path, model, columns, guess):
    record, _ = read(write(tmp_path, columns))
    assert_right(record, model.figures(has_scores=True))
    assert guess.split(", ") in record["read_as"].values()


RATER = np.where(NOISE < 0.2, "fern", WORDS.truth)
OTHER = softmax(WORDS.logits + RNG.normal(size=(ROWS, 3)), axis=1)
EACH = [option for name in WORDS.classes for option in ("--score-column", f"new_prob_{name}")]
STOPS = cases(
    two_truths=(
        WORDS,
        {"label": RATER, "target": WORDS.truth, **WORDS.scores("p_{}")},
        ["--label-column", "target"],
    ),
    two_raters=(
        WORDS,
        {"ann": RATER, "bob": WORDS.truth, **WORDS.scores("p_{}")},
        ["--label-column", "bob"],
    ),
    label_is_perfect=(
        WORDS,
        {"label": WORDS.guess, "plant": WORDS.truth, **WORDS.scores("p_{}")},
        ["--label-column", "plant"],
    ),
    label_beside_its_score=(
        TWO,
        {"bought": TWO.truth, "Label": TWO.guess, "Score": TWO.confidence},
        ["--label-column", "bought"],
    ),
    label_follows_the_score=(
        TWO,
        {"Label": TWO.top, "bought": TWO.codes, "Score": P},
        ["--label-column", "bought"],
    ),
    y_is_a_coordinate=(
        WORDS,
        {"x": COIN, "y": np.arange(ROWS) % 3, "code": WORDS.codes, **WORDS.scores("p{}", "012")},
        ["--label-column", "code"],
    ),
    class_is_a_feature=(
        TWO,
        {"Class": np.where(COIN, "first", "second"), "lived": TWO.codes, "pred": TWO.top, "p": P},
        ["--label-column", "lived"],
    ),
    one_column_a_model=(
        TWO,
        {"label": TWO.codes, "prob_rf": P, "prob_xgb": P**2},
        ["--score-column", "prob_rf"],
    ),
    two_models=(
        WORDS,
        {"label": WORDS.truth, **WORDS.scores("old_prob_{}", values=OTHER)}
        | WORDS.scores("new_prob_{}"),
        EACH,
    ),
    two_scores=(TWO, {"label": TWO.codes, "old": P**2, "new": P}, ["--score-column", "new"]),
    scores_contradict=(
        WORDS,
        {"label": WORDS.truth, "pred": RATER[::-1], **WORDS.scores("new_prob_{}")},
        EACH,
    ),
    score_fits_nothing=(
        TWO,
        {"label": TWO.codes, "pred": COIN, "score": P},
        ["--score-column", "score"],
    ),
    which_class=(TWO, {"label": TWO.truth, "score": P}, ["--positive-class", "tumour"]),
    prediction_is_hidden=(
        TWO,
        {"label": TWO.codes, "fold": TWO.top, "score": TWO.confidence},
        ["--prediction-column", "fold"],
    ),
    numbers_for_names=(
        WORDS,
        {"label": WORDS.truth, **WORDS.scores("prob_class_{}", "012")},
        ["--class-names", "fern moss reed"],
    ),
    names_for_numbers=(
        WORDS,
        {"label": WORDS.codes + 1, **WORDS.scores("prob_{}")},
        ["--class-names", "fern moss reed"],
    ),
    short_names=(
        WORDS,
        {"label": WORDS.truth, **WORDS.scores("prob_{}", ["F", "M", "R"])},
        ["--class-names", "fern moss reed"],
    ),
    shifted=(
        WORDS,
        {"label": WORDS.codes + 1, **WORDS.scores("p_{}", "012")},
        ["--class-names", "1 2 3"],
    ),
    logits_beside_a_feature=(
        WORDS,
        {"label": WORDS.truth, **WORDS.scores("{}", values=WORDS.logits), "depth": NOISE},
        [option for name in WORDS.classes for option in ("--score-column", name)],
    ),
)


@pytest.mark.parametrize(("model", "columns", "remedy"), STOPS)
def test_two_readings_stop_and_the_remedy_gives_the_right_figures(tmp_path, model, columns, remedy):
    file = write(tmp_path, columns)
    assert remedy[0] in cli("classify", file, exit_code=1).stderr
    if remedy[0] == "--class-names":
        (names := tmp_path / "order.lst").write_text(remedy[1].replace(" ", "\n"))
        remedy = [remedy[0], names]
    assert_right(read(file, *remedy)[0], model.figures(has_scores=True))


def test_two_predictions_stop_until_one_is_named(tmp_path):
    file = write(tmp_path, {"label": WORDS.truth, "cnn": RATER, "vit": WORDS.guess})
    said = cli("classify", file, exit_code=1).stderr
    assert all(word in said for word in ("cnn, vit", "--prediction-column"))
    assert_right(read(file, "--prediction-column", "vit")[0], WORDS.figures(has_scores=False))


def test_a_prediction_at_another_threshold_counts_unless_it_is_denied(tmp_path):
    file = write(tmp_path, {"label": TWO.codes, "pred": 1 * (P > 0.2), "prob": P})
    for options in ((), ("--prediction-column", "pred")):
        record, _ = read(file, *options)
        assert record["accuracy"] == pytest.approx(np.mean((P > 0.2) == TWO.codes))
        assert record["nll"] == pytest.approx(log_loss(TWO.codes, P))
    assert_right(read(file, "--prediction-column", "none")[0], TWO.figures(has_scores=True))


@pytest.mark.parametrize("name", ["loss", "margin"])
def test_a_class_without_samples_is_kept_or_asked_about(tmp_path, name):
    model, rows = WORDS, WORDS.codes < 2
    table = pd.DataFrame({"label": model.truth, **model.scores("{}", ["fern", "moss", name])})
    record, _ = read(write(tmp_path, table[rows]))
    assert record["accuracy"] == pytest.approx(np.mean((model.top == model.codes)[rows]))
    table[["fern", "moss", name]] = model.logits
    said = cli("classify", write(tmp_path, table[rows]), exit_code=1).stderr
    assert f"score classes too: {name}" in said


SOME = NOISE < 0.25


@pytest.mark.parametrize("marker", ["-1", "-100", "−1.0", "?"])
@pytest.mark.parametrize(
    "mapping", [{"score": P}, {"pred": TWO.top, "conf": TWO.confidence}, TWO.scores("p{}", "01")]
)
def test_a_marker_for_a_true_label_leaves_its_rows_out(tmp_path, mapping, marker):
    record, said = read(write(tmp_path, {"label": np.where(SOME, marker, TWO.codes), **mapping}))
    assert_right(record, TWO.figures(True, ~SOME))
    assert f"{SOME.sum()} rows left out" in said


def test_minus_one_is_a_class_where_it_is_predicted_or_one_of_two(tmp_path):
    signs = {"label": 2 * TWO.codes - 1}
    assert_right(read(write(tmp_path, signs | {"score": P}))[0], TWO.figures(True))
    assert read(write(tmp_path, signs | {"pred": np.ones(ROWS, int)}))[0]["n"] == ROWS
    shifted = {"label": WORDS.codes - 1, "pred": WORDS.top - 1}
    assert_right(read(write(tmp_path, shifted))[0], WORDS.figures(False))


@pytest.mark.parametrize("mapping", [{"prob_tumour": P}, TWO.scores("p_{}")])
def test_any_label_can_be_left_out(tmp_path, mapping):
    file = write(tmp_path, {"label": np.where(SOME, "unsure", TWO.truth), **mapping})
    record, said = read(file, "--ignore-label", "unsure")
    assert_right(record, TWO.figures(True, ~SOME) | {"n_out_of_distribution": 0})
    assert f"{SOME.sum()} rows left out: the true label is unsure" in said
    assert "label-absent" in codes_in(
        read(file, "--ignore-label", "unsure", "--ignore-label", "typo")[1]
    )


@pytest.mark.parametrize("marker", [-0.01, -1, 9])
@pytest.mark.parametrize("share", [0.03, 0.3, 0.45])
def test_a_marker_for_a_score_never_makes_logits(tmp_path, marker, share):
    lost = share > NOISE
    for columns in ({"score": P}, TWO.scores("score_{}", "01")):
        marked = {name: np.where(lost, marker, values) for name, values in columns.items()}
        record, _ = read(write(tmp_path, {"label": TWO.codes, **marked}))
        assert_right(record, TWO.figures(True, ~lost) | {"scores": "probabilities"})


@pytest.mark.parametrize("columns", [{"logit": logit(P)}, TWO.scores("logit_{}", "01", TWO.logits)])
def test_a_marker_among_logits_is_no_score(tmp_path, columns):
    marked = {name: np.where(SOME, -999, values) for name, values in columns.items()}
    record, _ = read(write(tmp_path, {"label": TWO.codes, **marked}))
    assert_right(record, TWO.figures(True, ~SOME))


def test_a_score_that_cannot_be_what_it_is_read_as_raises_a_doubt(tmp_path):
    margin = {"label": WORDS.truth, "pred": WORDS.guess, "score": NOISE}
    assert "often under 0.33" in read(write(tmp_path, margin))[1]
    distances = {"label": WORDS.truth, **WORDS.scores("score_{}", values=-WORDS.logits)}
    assert "worse-than-chance" in codes_in(read(write(tmp_path, distances))[1])
    unrelated = write(tmp_path, {"label": TWO.codes, "pred": TWO.top, "score": NOISE})
    assert "--prediction-column alone" in cli("classify", unrelated, exit_code=1).stderr
    assert_right(read(unrelated, "--prediction-column", "pred")[0], TWO.figures(False))


@pytest.mark.parametrize("blank", ["", "NA", "Unclassified"])
@pytest.mark.parametrize("scores", [{}, {"confidence": WORDS.confidence}, WORDS.scores("p_{}")])
def test_a_blank_prediction_is_a_miss_and_no_class(tmp_path, blank, scores):
    table = {"label": WORDS.truth, "pred": np.where(SOME, blank, WORDS.guess), **scores}
    record, _ = read(write(tmp_path, table))
    right = (WORDS.top == WORDS.codes) & ~SOME
    assert (record["n"], record["accuracy"]) == (ROWS, pytest.approx(right.mean()))
    assert list(record["per_class"]) == list(WORDS.classes)


@pytest.mark.parametrize(
    "more",
    [
        {"status": np.where(SOME, "tbp", "processed")},
        {"tiles": np.where(SOME, np.nan, np.round(900 * NOISE))},
    ],
)
def test_rows_that_were_never_processed_are_no_abstentions(tmp_path, more):
    table = {"label": WORDS.truth, "pred": np.where(SOME, "", WORDS.guess), **more}
    record, said = read(write(tmp_path, table))
    assert_right(record, WORDS.figures(False, ~SOME))
    assert "has not processed" in said


def test_a_state_that_answered_rows_have_too_marks_no_row_as_unprocessed(tmp_path):
    table = {"label": WORDS.truth, "pred": np.where(SOME, "", WORDS.guess)}
    record, said = read(write(tmp_path, table | {"done": np.where(NOISE > 0.5, "yes", "no")}))
    assert record["n"] == len(SOME)
    assert "has not processed" not in said


def test_blank_ranks_were_never_processed(tmp_path):
    table = pd.DataFrame(TWO.ranks("Pred_{}", "p_{}", 2, first=0))[~SOME].reindex(range(ROWS))
    record, _ = read(write(tmp_path, table.assign(label=TWO.truth)))
    assert_right(record, TWO.figures(True, ~SOME))


@pytest.mark.parametrize("delimiter", [",", " ", "\t"])
def test_a_table_that_numpy_saved_has_no_header_and_loses_no_row(tmp_path, delimiter):
    np.savetxt(tmp_path / "p.csv", np.c_[WORDS.chances, WORDS.codes], delimiter=delimiter)
    record, said = read(tmp_path / "p.csv")
    assert_right(record, WORDS.figures(has_scores=True))
    assert record["read_as"] == {"label": ["4"], "scores": ["1", "2", "3"]}
    assert "no-header" in codes_in(said)


def test_without_a_header_columns_go_by_number(tmp_path):
    ids = [f"img{row}" for row in range(ROWS)]
    table = {"id": ids, "a": WORDS.guess, "b": WORDS.truth, "c": WORDS.confidence}
    file = write(tmp_path, table, header=False)
    said = cli("classify", file, exit_code=1).stderr
    assert all(words in said for words in ("header row is missing", "--label-column", "2, 3"))
    assert_right(read(file, "--label-column", "3")[0], WORDS.figures(has_scores=False))
    binary = write(tmp_path, {"a": TWO.codes == 1, "b": P}, header=False)
    assert_right(read(binary)[0], TWO.figures(has_scores=True))
    german = {"header": False, "sep": ";", "decimal": ","}
    file = write(tmp_path, {"y": WORDS.codes * 1.0, **WORDS.scores("{}")}, **german)
    assert_right(read(file)[0], WORDS.figures(has_scores=True))


def test_a_header_cell_may_be_wrapped(tmp_path):
    columns = {"true\nlabel": THREE.truth} | THREE.scores("prob_\n{}")
    wrapped = {name.replace(" ", "\r\n"): values for name, values in columns.items()}
    assert_right(read(write(tmp_path, wrapped))[0], THREE.figures(has_scores=True))


@pytest.mark.parametrize(
    ("logits", "said"),
    [
        (WORDS.logits[:, :, None], "logits has the shape (150, 3, 1)"),
        (WORDS.logits.astype(str), "not real numbers"),
        (WORDS.logits.T, "The scores have the shape (3, 150)"),
        (np.full((ROWS, 3), np.nan), "missing or impossible"),
        (b"0.1,0.9", "logits.npy: logits is not an array"),
        (b"", "logits.npy: The file is empty"),
    ],
)
def test_a_bad_array_of_scores_is_named_with_its_fault(tmp_path, logits, said):
    np.save(tmp_path / "labels.npy", WORDS.codes)
    if isinstance(logits, bytes):
        (tmp_path / "logits.npy").write_bytes(logits)
    else:
        np.save(tmp_path / "logits.npy", logits)
    message = cli("classify", tmp_path, exit_code=1).stderr
    assert (said in message, "labels.npy" in message) == (True, False)


FIVE = Model("ash", "elm", "fir", "oak", "yew")
FIRST_RANKS = {
    "underscore": ("pred", "prob", "pred_{}", "prob_{}"),
    "run together": ("Pred", "Score", "Pred{}", "Score{}"),
    "top": ("prediction", "confidence", "top{}_prediction", "top{}_confidence"),
    "other words": ("pred_label", "confidence", "top_{}_class", "top_{}_prob"),
    "label": ("label", "score", "label_{}", "score_{}"),
    "numbered apart": ("top1", "top1_prob", "pred_{}", "prob_{}"),
}


def ranked(names, depth):
    columns = FIVE.ranks("label {}", "score {}", depth).values()
    return {"true_label": FIVE.truth, **dict(zip(names, columns, strict=False))}


@pytest.mark.parametrize("depth", [2, 3, 5])
@pytest.mark.parametrize("spelling", FIRST_RANKS)
def test_a_first_rank_needs_no_number(tmp_path, spelling, depth):
    label, score, *later = FIRST_RANKS[spelling]
    names = [label, score, *(name.format(rank) for rank in range(2, depth + 1) for name in later)]
    record, _ = read(write(tmp_path, ranked(names, depth)))
    assert_right(record, FIVE.figures(has_scores=depth == 5))
    assert depth == 5 or record["read_as"]["confidence"] == [score]


@pytest.mark.parametrize(
    "names",
    [
        "pred prob pred.1 prob.1 pred.2 prob.2",
        "pred prob pred_2nd prob_2nd pred_3rd prob_3rd",
        "pred prob 2nd_pred 2nd_prob",
        "pred prob second_pred second_prob",
        "pred prob pred_2 - pred_3 -",
        "pred prob - prob_2 - prob_3",
        "pred prob pred_2",
    ],
)
def test_other_spellings_of_later_ranks_leave_the_first_its_place(tmp_path, names):
    columns = ranked(names.split(), 3)
    columns.pop("-", None)
    record, _ = read(write(tmp_path, columns))
    assert_right(record, FIVE.figures(has_scores=False))
    assert record["read_as"]["confidence"] == ["prob"]


def test_a_second_rank_never_stands_in_for_the_first(tmp_path):
    file = write(tmp_path, ranked(["winner", "prob", "pred_2", "prob_2", "pred_3", "prob_3"], 3))
    assert "--prediction-column" in cli("classify", file, exit_code=1).stderr
    assert_right(read(file, "--prediction-column", "winner")[0], FIVE.figures(has_scores=False))
