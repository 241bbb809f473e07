"""`tazzz up`: starts the product's processes, keeps them running, and leaves none behind."""
