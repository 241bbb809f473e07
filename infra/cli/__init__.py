"""The `tazzz` command: one module per group of commands, each a few lines over plain functions."""
