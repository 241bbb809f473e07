"""Spec sheets: reading, serving and keeping them small."""
