"""Finding result files and making runs of them, with a folder for each kind of file."""
