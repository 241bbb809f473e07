"""The search worker, which admits searches and starts their runs and the detail workers."""
