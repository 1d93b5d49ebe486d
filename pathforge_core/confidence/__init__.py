"""How far a confidence can be trusted: thresholds, decision rules and calibration."""
