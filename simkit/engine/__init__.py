"""The kernel: who moves where, and when. Running components say what happens inside them; the kernel does the rest."""
