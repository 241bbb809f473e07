"""Limits that hold across all processes, through Postgres: slots, rates, and one call for one input.

Every function takes a connection in autocommit mode, which threads may share.
"""
