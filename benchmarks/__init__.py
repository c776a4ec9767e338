"""Benchmarks of speed and quality. Run each module with ``python -m``."""
