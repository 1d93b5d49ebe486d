"""The maximum of a concave log-likelihood, found by a trust region and then verified.

Plain Newton steps, which statsmodels takes, overshoot where the likelihood is nearly flat, and
can then report convergence far from the maximum.
"""

from collections.abc import Callable

import numpy as np

from pathforge_core.model.arrays import Floats
from pathforge_core.model.problem import refuse

#: A solution is accepted if one more Newton step would move it by fewer standard errors than this.
_TOLERANCE = 1e-3


def maximize(
    log_likelihood: Callable[[Floats], float],
    gradient: Callable[[Floats], Floats],
    hessian: Callable[[Floats], Floats],
    parameter_count: int,
) -> Floats:
    """Return the parameters at the maximum. The caller must have checked that it is finite."""
    from scipy.optimize import minimize

    found = minimize(
        lambda at: -log_likelihood(at),
        np.zeros(parameter_count),
        method="trust-exact",
        jac=lambda at: -gradient(at),
        hess=lambda at: -hessian(at),
        tol=1e-9,
    )
    step = -np.linalg.solve(found.hess, found.jac)
    if not abs(step @ found.jac) < _TOLERANCE**2:
        raise refuse(
            "not-converged",
            "A regression did not converge",
            "Please report this, with the run's file.",
        )
    return np.asarray(found.x + step)
