"""From a witness to settings, scores and the rows of circuits that sample them."""
