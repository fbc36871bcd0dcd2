"""IBM Quantum. Only ``account`` and ``client`` import IBM's client, which is slow to load."""
