"""The front ends: the command line and the web pages. Nothing here is public Python API."""
