"""Run folders: written once, and enough to repeat the analysis offline."""
