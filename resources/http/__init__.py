"""The product's one HTTP client, and robots.txt."""

from resources.http.client import HttpClient as HttpClient  # FORWARD
from resources.http.client import parse_url as parse_url  # FORWARD
from resources.http.replies import HttpFailure as HttpFailure  # FORWARD
from resources.http.replies import NotPublic as NotPublic  # FORWARD
from resources.http.replies import Reply as Reply  # FORWARD
from resources.http.replies import host_of as host_of  # FORWARD
