"""The product's one HTTP client."""

from resources.cancelling import Cancelled
from resources.http.client import HttpClient, parse_url
from resources.http.replies import HttpFailure, NotPublic, Reply, host_of

__all__ = ["Cancelled", "HttpClient", "HttpFailure", "NotPublic", "Reply", "host_of", "parse_url"]
