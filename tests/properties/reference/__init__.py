"""A slow, literal reading of docs/rules.md, which shares no code with the kernel.

It keeps no heaps, wait lists or observers: to find what comes next, it looks at everything and takes the least by the
stated order. It has no chance either, so its values are constants, Attributes, Bys, Cycles and functions.
"""
