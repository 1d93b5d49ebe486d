"""A seeded synthetic project in PathForge's own format.

Only the pictures are invented. Rankings and logits come from extracting features from them,
searching and training, so the faults that the dashboard finds in the demo are really there.
"""
