"""Estimates of the power and displacement that a listing does not state, from stored cars and ratings."""
