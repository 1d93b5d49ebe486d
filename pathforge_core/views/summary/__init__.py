"""The paper's table, and two of its rows against each other."""
