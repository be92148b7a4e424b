"""Benchmarks and simulation studies. Run each as `python -m benchmarks.NAME`."""
