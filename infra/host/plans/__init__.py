"""The plans and timings of the hottest queries, before and after a change of the server."""
