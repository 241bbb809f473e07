"""The product's one HTTP client."""

from resources.http.client import HttpClient, parse_url
from resources.http.replies import HttpFailure, Reply, host_of

__all__ = ["HttpClient", "HttpFailure", "Reply", "host_of", "parse_url"]
