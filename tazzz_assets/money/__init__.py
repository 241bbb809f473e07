"""Exchange rates and ruble prices."""
