"""Reading a classifier's predictions from tables, NumPy arrays and IFCB files."""
