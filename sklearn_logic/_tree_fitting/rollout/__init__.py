"""Choose each split by the tree that greedy growth would complete below it."""
