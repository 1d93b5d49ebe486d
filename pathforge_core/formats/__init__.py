"""One file format each: a path in, plain values out, or an ``InputError`` that names the file."""
