"""`tazzz host move`: a live system goes to another disk. `steps.py` gives the order."""
