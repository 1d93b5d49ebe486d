"""The Files page: how each group of files is read, and the edits that a link makes to that."""
