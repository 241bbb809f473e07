"""The values derived for a car: Latin names, Russian terms, a body class, power, mirrored photos.

Each is an `Enricher`, listed in `registry.py` and run by `runner.py`.
"""
