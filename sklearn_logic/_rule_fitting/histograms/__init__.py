"""Find conditions, conjunctions and linear terms on histograms of the gradients."""
