"""The work of live searches: admission, paging and details."""
