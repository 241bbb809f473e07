"""The search worker: it admits searches, and forks their runs and the detail workers."""
