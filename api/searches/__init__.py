"""Live search as a visitor sees it. The API writes a session and follows it; a worker searches."""
