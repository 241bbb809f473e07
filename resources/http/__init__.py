"""The product's one HTTP client, and robots.txt."""
