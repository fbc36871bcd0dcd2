"""From counts to an estimate and a verdict, valid at any number of shots."""
