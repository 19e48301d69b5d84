"""The passes over a log from which the tables are made. They are plain typed loops, and are compiled with the kernel.

A moment is a row of the log, so that what happens at one instant keeps its order, and row `never`, one past the last,
stands for what has not happened yet. A visit, a stay or a span is known by the row at which it begins. So most of the
columns here have an item for each row, and one for `never`.

The loops take the columns that they write into local names, through which compiled code writes several times as fast.
Interpreted code gives them NumPy arrays or their own classes, and never a `vec`: mypyc would not free it.
"""
