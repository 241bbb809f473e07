"""Comparisons of cars: similar ones, the showcase, the popular ones, and market prices."""
