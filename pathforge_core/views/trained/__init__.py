"""The views of trained models, which have saved figures and no samples."""
