"""Limits that hold across all processes, through Postgres: slots and rates.

Every function takes a connection in autocommit mode, which threads may share.
"""
