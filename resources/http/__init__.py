"""The product's one HTTP client."""

from resources.http.client import HttpClient
from resources.http.replies import HttpFailure, Reply

__all__ = ["HttpClient", "HttpFailure", "Reply"]
