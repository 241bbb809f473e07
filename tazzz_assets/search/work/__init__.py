"""The work of live searches: admission, paging and details. `infra.search_worker` gives it processes."""
