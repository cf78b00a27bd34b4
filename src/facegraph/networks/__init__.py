"""Pretrained networks: fetching their weights, and turning a face into an embedding."""
