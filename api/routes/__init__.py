"""The JSON routes, a module for each part of the product."""
