"""What PathForge's training writes: tables of results, logs, artifacts and plans."""
