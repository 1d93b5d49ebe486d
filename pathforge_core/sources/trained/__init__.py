"""What PathForge's training saves, which holds no per-sample predictions."""
