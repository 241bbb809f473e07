"""What keeps the catalogue fresh between visitors: saved searches, and rechecks of long-unseen cars."""
