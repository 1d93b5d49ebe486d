"""The request, and the blocks that several pages show."""
