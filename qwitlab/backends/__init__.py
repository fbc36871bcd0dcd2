"""Where a plan becomes counts: Aer with a noise profile or snapshot, or any ``BackendV2``."""
