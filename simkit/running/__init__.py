"""The built-in components as they run: one file for each, on the kernel in `simkit.engine`."""
