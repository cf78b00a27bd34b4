"""Describing a face by its likeness to reference people (Kafai, An and Bhanu 2014)."""
