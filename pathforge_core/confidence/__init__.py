"""Confidence thresholds, decision rules and calibration."""
