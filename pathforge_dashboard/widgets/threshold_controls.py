"""The controls for choosing thresholds and the temperature."""

from contextlib import suppress

import streamlit as st

from pathforge_core.confidence.threshold_config import (
    ThresholdConfig,
)
from pathforge_core.confidence.threshold_files import rival_files
from pathforge_core.confidence.thresholds import Thresholds, thresholds_of
from pathforge_core.model.problem import InputError
from pathforge_core.views.blocks.choices import Changes, Choices, Pick
from pathforge_core.views.shared.picks import vote_picks
from pathforge_core.views.shared.request import Request
from pathforge_core.views.shared.threshold_links import (
    at_temperature,
    decision_of,
    offered_sources,
    overriding,
    split_pick,
    temperature_text,
)
from pathforge_core.views.shared.threshold_text import DECISION_TITLES, RULE_TITLES
from pathforge_core.workspace.scored_run import ScoredRun
from pathforge_dashboard.widgets import controls, threshold_files, url


def threshold_config(request: Request) -> None:
    scored, config = request.first, request.threshold_config
    with controls.row():
        sources = offered_sources(scored, config.imported)
        url.pick(
            Pick(
                "Choose thresholds by",
                "rule",
                {name: RULE_TITLES[name] for name in sources},
                config.rule,
            )
        )
        if config.rule == "precision":
            _share_input("Target", "target", config.target)
        if config.rule == "flat":
            _share_input("Common threshold", "flat", config.flat)
        if config.rule == "file" and (candidates := rival_files(scored.run)):
            files = {"": "Choose one"} | dict(zip(candidates, candidates, strict=True))
            url.pick(Pick("File", "file", files, config.file, resets=("temperature",)))
        with st.popover("Options", icon=":material/tune:"):
            if (decision := decision_of(scored, config)) != "top" or not scored.is_of_patients:
                url.pick(Pick("Lab's decision rule", "decision", DECISION_TITLES, decision))
            url.pick(*vote_picks(request))
            _temperature_input(scored, config)
            holdout(request)
            threshold_files.uploader(scored, config)
        with suppress(InputError):  # The view says why there are none.
            threshold_files.export_button(thresholds_of(scored, request.k, config))
    threshold_files.import_problems()


def holdout(request: Request) -> None:
    """Offer the 20% split, unless the file has its own or there is nothing to fit."""
    with suppress(InputError):
        evaluation = request.first.samples()
        if evaluation.is_labelled and not evaluation.validation:
            url.pick(split_pick(request.choices))


def override(chosen: Thresholds, label: str) -> None:
    """Let the visitor set one class's threshold."""
    current, overrides = chosen.by_name()[label], dict(chosen.threshold_config.overrides)

    def changes(value: float | None) -> Changes:
        new = {} if value is None else {label: round(value, 6)}
        return overriding(Choices(url.newest()), chosen, overrides | new)

    def clear() -> None:
        url.update(overriding(Choices(url.newest()), chosen, {}))

    shown = float(current) if 0 <= current <= 1 else None
    state = url.bound("set", shown, changes)
    state |= {"placeholder": "None", "width": 150}
    st.number_input("Threshold", 0.0, 1.0, shown, step=0.01, format="%g", **state)
    if overrides:
        st.button(f"Clear overrides ({len(overrides)})", on_click=clear)


def temperature_slider(temperature: float, fitted: float) -> None:
    """Let the visitor try a temperature, which changes no threshold."""
    limits = float(min(0.1, temperature)), float(max(5.0, 2 * fitted, temperature))
    state = url.bound("t", temperature, lambda value: {"t": f"{value:.4g}"})
    st.slider("Temperature", *limits, float(temperature), step=0.01, width=360, **state)
    is_fitted = temperature == fitted
    st.button(
        "Use the fitted temperature", disabled=is_fitted, on_click=url.update, args=[{"t": None}]
    )


def _temperature_input(scored: ScoredRun, config: ThresholdConfig) -> None:
    current = temperature_text(scored, config)
    titles = {"1": "1 (as saved)"}
    titles |= {"fitted": "Fitted"} if scored.samples().is_labelled else {}
    options = list(dict.fromkeys([*titles, current]))
    st.selectbox(
        "Temperature",
        options,
        options.index(current),
        format_func=lambda value: titles.get(value, value),
        accept_new_options=True,
        width=150,
        help="You can type a number. An override applies only at its own temperature.",
        **url.bound("temperature", current, lambda new: at_temperature(scored, config, new)),
    )


def _share_input(label: str, name: str, value: float) -> None:
    state = url.bound(name, value, lambda share: {name: f"{share:.6g}"})
    st.number_input(label, 0.0, 1.0, float(value), step=0.01, format="%g", width=130, **state)
