"""Any text as LaTeX that pdflatex compiles with no package and no font encoding set.

pylatexenc does not keep to that: it writes commands of other encodings, such as ``\\dh``, and
leaves the characters that it does not know.
"""

import re
import unicodedata
from collections.abc import Iterable

_GREEK = dict(
    zip(
        "αβγδεζηθικλμνξπρσςτυφχψωΓΔΘΛΞΠΣΥΦΨΩ",
        (
            *("alpha", "beta", "gamma", "delta", "varepsilon", "zeta", "eta", "theta", "iota"),
            *("kappa", "lambda", "mu", "nu", "xi", "pi", "rho", "sigma", "varsigma", "tau"),
            *("upsilon", "varphi", "chi", "psi", "omega", "Gamma", "Delta", "Theta", "Lambda"),
            *("Xi", "Pi", "Sigma", "Upsilon", "Phi", "Psi", "Omega"),
        ),
        strict=True,
    )
)
_SIGNS = {"≥": "geq", "≤": "leq", "≠": "neq", "≈": "approx", "±": "pm", "×": "times", "÷": "div"}
_SIGNS |= {"→": "rightarrow", "←": "leftarrow", "∞": "infty", "\u00b5": "mu"}
_WORDS = {"ß": "ss", "ø": "o", "Ø": "O", "æ": "ae", "Æ": "AE", "œ": "oe", "Œ": "OE", "ł": "l"}
_WORDS |= {"Ł": "L", "\u0131": "i", "°": "textdegree", "·": "textperiodcentered", "…": "dots"}
_WORDS |= {"\\": "textbackslash", "~": "textasciitilde", "^": "textasciicircum", "|": "textbar"}
_WORDS |= {"<": "textless", ">": "textgreater", '"': "textquotedblright"}
_REPLACEMENTS = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{character: f"\\{word}{{}}" for character, word in _WORDS.items()},
    **{character: f"$\\{word}$" for character, word in (_GREEK | _SIGNS).items()},
    "–": "--",
    "—": "---",
    "−": "$-$",
    "†": r"$^\dagger$",
    "‡": r"$^\ddagger$",
    "§": r"$^\S$",
    "¶": r"$^\P$",
    "²": "$^2$",
    "³": "$^3$",
    "“": "``",
    "”": "''",
    "\u2018": "`",
    "\u2019": "'",
    "\u00a0": "~",
}
#: The combining marks that LaTeX's basic fonts can set.
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327",
        "`'^~=u.\"rHvdc",
        strict=True,
    )
)


def escaped(text: str) -> str:
    """A character that those fonts lack is written as its number, such as ``(U+4E2D)``."""
    return "".join(map(_latex_character, unicodedata.normalize("NFC", text)))


def row(cells: Iterable[str]) -> str:
    # After a line break, LaTeX would take a leading [ or * for an option of the break.
    return re.sub(r"^([\[*])", r"{\1}", " & ".join(cells)) + r" \\"


def tabular(alignment: str, head: Iterable[str], body: Iterable[str]) -> list[str]:
    return [
        r"% Needs \usepackage{booktabs}",
        rf"\begin{{tabular}}{{{alignment}}}",
        *(r"\toprule", *head, r"\midrule", *body, r"\bottomrule"),
        r"\end{tabular}",
    ]


def _latex_character(character: str) -> str:
    if character in _REPLACEMENTS or character.isascii():
        return _REPLACEMENTS.get(character, character)
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{letter}}}"
    return f"(U+{ord(character):04X})"
