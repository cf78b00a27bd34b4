"""Measuring a model end to end, on the public protocols or on any folder of people."""
