"""The programs of `up`, one at a time, under a supervisor that is not ours."""
