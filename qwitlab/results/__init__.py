"""What the commands return. Each result prints as a summary and converts to JSON."""
