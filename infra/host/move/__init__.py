"""`tazzz host move`: takes a running system to another disk. `steps.py` gives the order of the steps."""
