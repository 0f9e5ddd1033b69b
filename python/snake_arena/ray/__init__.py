"""Sweeps and tournaments as Ray tasks. See `python -m snake_arena.ray --help`."""
