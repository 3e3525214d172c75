"""The benchmarks that ship with Countboard, as data files."""
