"""The stand-ins' server, on loopback, which answers for the platforms and the news sources."""
