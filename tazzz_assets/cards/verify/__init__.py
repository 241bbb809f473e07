"""Comparing stored cards with fresh builds, and reporting their health."""
