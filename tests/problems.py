"""The codes of the problems that some output shows, so that tests need not know their wording."""

from pathforge_core.model.options import with_flags
from pathforge_core.model.problem import Problem

#: The code of each cause that has been made so far.
_CODES = {}


def record_problems():
    """Note every problem that is made from now on. Call this before the package makes any."""
    initialize = Problem.__init__

    def recording(self, *args, **kwargs):
        initialize(self, *args, **kwargs)
        _CODES.setdefault(self.cause, set()).add(self.code)

    Problem.__init__ = recording


def codes_in(output):
    """Return the codes of the problems whose causes are in a command's output or a page's words."""
    text = with_flags(str(output))
    shown = (codes for cause, codes in list(_CODES.items()) if cause and with_flags(cause) in text)
    return set().union(*shown)
