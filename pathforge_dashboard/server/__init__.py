"""The gate, what a process serves, and live refresh."""
