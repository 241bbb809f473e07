"""`tazzz bench`: the real commands and the real API, measured from outside on a scratch home."""
