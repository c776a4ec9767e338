"""The compiled loop that grows a whole tree, and the arrays that it fills."""
