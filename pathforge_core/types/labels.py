"""Labels that stand for the absence of one."""

#: As a true label that is never predicted: "leave this row out", as PyTorch's losses take it.
NO_CLASS = frozenset(("-1", "-100"))
#: As a prediction that is never the true label: "no answer".
NO_ANSWER = frozenset(("-1", "abstain", "abstained", "reject", "rejected", "unclassified"))
