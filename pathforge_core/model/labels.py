"""Labels that stand for the absence of one."""

#: As a true label that is never predicted: "leave this row out", as in PyTorch or Weka.
NO_CLASS = frozenset(("-1", "-100", "?", "-", "unlabeled", "unlabelled"))
#: As a prediction that is never the true label: "no prediction".
NO_ANSWER = frozenset(("-1", "?", "-", "none", "unknown", "uncertain", "unclassified")) | {
    "abstain",
    "abstained",
    "reject",
    "rejected",
}
