"""Bounds on ⟨W⟩ over biseparable and fully separable states, from above and from below."""
