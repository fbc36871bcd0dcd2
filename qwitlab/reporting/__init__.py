"""A result as one self-contained page, with its plots and tables."""
