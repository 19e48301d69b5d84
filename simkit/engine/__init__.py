"""Who moves where, and when. Components say what happens inside them; the engine does the rest."""
