"""Classifiers, which give each sample a predicted label or a score for each class."""
