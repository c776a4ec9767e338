"""Questions about the alternatives to a fitted model and its predictions."""
