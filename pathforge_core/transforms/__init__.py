"""The transforms, each of which maps runs to runs. ``pipeline.py`` puts them in order."""
