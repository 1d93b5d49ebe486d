"""The parameters of a URL, and the controls that change them."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic, Literal, TypeVar

from pathforge_core.model.problem import Problem, some, warn

Key = TypeVar("Key", bound=str)
#: Parameters to change. An empty value removes one.
Changes = Mapping[str, str | Sequence[str] | None]

#: Parameters that mean something else on every page, and so are left behind on a page switch.
LOCAL = ("view", "mode", "sort", "page", "order", "more", "zoom", "hit", "path", "sample", "score")


def as_state(changes: Changes) -> dict[str, list[str]]:
    """Give each parameter a list of values, which is empty if it is to be removed."""
    return {
        name: list(filter(None, [value] if isinstance(value, str) else value or ()))
        for name, value in changes.items()
    }


def to_page(path: str, changes: Changes) -> Changes:
    """Return the changes that open another page. The path of Runs is blank."""
    return {"/": path, **dict.fromkeys(LOCAL), **changes}


@dataclass(frozen=True, slots=True)
class Pick(Generic[Key]):
    """A control that selects one option. Only a ``menu`` may contain users' text."""

    title: str
    parameter: str
    options: Mapping[Key, str]
    value: Key
    style: Literal["menu", "tabs"] = "menu"
    #: The parameters to remove when this one changes.
    resets: Sequence[str] = ()
    #: Whether the visitor can type a value that is not among the options.
    accepts_new: bool = False


@dataclass(frozen=True, slots=True)
class Picks:
    """A control that selects any number of options."""

    title: str
    parameter: str
    options: Mapping[str, str]
    values: list[str]
    placeholder: str = ""
    accepts_new: bool = False


@dataclass(slots=True)
class Choices:
    """Validated access to a URL's parameters.

    An invalid value never raises an error. The default is used, and a warning goes to ``problems``.

    Parameters
    ----------
    given : mapping of str to sequence of str
        Each parameter's values, as a parameter can be repeated.

    Examples
    --------
    >>> choices = Choices({"sort": ["size"]})
    >>> choices.pick("Sort", "sort", {"name": "Name", "size": "Largest first"}).value
    'size'
    """

    given: Mapping[str, Sequence[str]] = field(default_factory=dict)
    #: The value that was used for each parameter, including defaults, for a link to copy.
    resolved: dict[str, list[str]] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)

    def text(self, name: str) -> str:
        return next(reversed(self.given.get(name, ())), "")

    def texts(self, name: str) -> list[str]:
        return list(filter(None, dict.fromkeys(self.given.get(name, ()))))

    def one(self, name: str, options: Collection[Key], default: Key) -> Key:
        """Return a parameter if it is one of ``options``. Otherwise warn, and use the default."""
        given = self.text(name)
        matches = [option for option in options if option == given]
        self.reject(name, [given] if given and not matches else [])
        self.pin(name, [value := matches[0] if matches else default])
        return value

    def several(self, name: str, options: Collection[str]) -> list[str]:
        """Return the values that are among ``options``, and warn about the others."""
        self.reject(name, [value for value in self.texts(name) if value not in options])
        return [value for value in self.texts(name) if value in options]

    def number(self, name: str, low: float, high: float, *, whole: bool = False) -> float | None:
        if not (given := self.text(name)):
            return None
        try:
            number = float(given)
        except ValueError:
            number = math.nan
        if low <= number <= high and (not whole or number.is_integer()):
            return number
        self.reject(name, [given])
        return None

    def pick(
        self,
        title: str,
        name: str,
        options: Mapping[Key, str] | Iterable[Key],
        default: Key | None = None,
        *,
        style: Literal["menu", "tabs"] = "menu",
        resets: Sequence[str] = (),
    ) -> Pick[Key]:
        """Read a parameter, and return the control for it.

        ``options`` may map values to titles. Without a ``default``, the first option is used.
        """
        titles = options if isinstance(options, Mapping) else {key: key for key in options}
        value = self.one(name, titles, next(iter(titles)) if default is None else default)
        return Pick(title, name, titles, value, style, resets)

    def typed(self, title: str, name: str, options: Mapping[str, str], default: str) -> Pick[str]:
        """As ``pick``, for a parameter that may have any value. Its user has to validate it."""
        self.pin(name, [value := self.text(name).strip() or default])
        return Pick(
            title, name, {**options, value: options.get(value, value)}, value, accepts_new=True
        )

    def picks(
        self,
        title: str,
        name: str,
        options: Mapping[str, str],
        default: Sequence[str] = (),
        placeholder: str = "",
    ) -> Picks:
        self.pin(name, values := self.several(name, options) or list(default))
        return Picks(title, name, options, values, placeholder)

    def pairs(
        self,
        title: str,
        name: str,
        options: Mapping[str, Sequence[str]],
        placeholder: str,
        called: Callable[[str], str] = str,
    ) -> tuple[Picks, tuple[tuple[str, str], ...]]:
        """Offer ``key:value`` pairs, such as ``center:west``, and return the chosen ones too."""
        known = {f"{key}:{value}": (key, value) for key in options for value in options[key]}
        titles = {joined: f"{key}: {called(value)}" for joined, (key, value) in known.items()}
        picks = self.picks(title, name, titles, placeholder=placeholder)
        return picks, tuple(known[joined] for joined in picks.values)

    def pin(self, name: str, values: Iterable[str]) -> None:
        self.resolved[name] = list(filter(None, values))

    def reject(self, name: str, values: Sequence[str]) -> None:
        if values:
            cause = (
                f"The link asks for {name} = {', '.join(some(values))}, which does not exist here"
            )
            self.problems.append(warn("bad-link", cause, "The page is shown without it."))
