"""Finds the server's other tenants, and moves a compose project to another host."""
