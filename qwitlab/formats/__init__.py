"""Users' files: reading them with clear errors, and writing them safely."""
