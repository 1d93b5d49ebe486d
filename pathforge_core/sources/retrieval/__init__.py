"""PathForge's retrieval runs: their folders, saved metrics and pictures."""
