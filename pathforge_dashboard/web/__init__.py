"""What the pages share: URL state, controls, and safe ways to show text, tables and figures."""
