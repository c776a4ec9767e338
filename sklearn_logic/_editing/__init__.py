"""Edits of a fitted model, each of which returns a new one."""
