"""News: collects posts from feeds and Telegram channels, and classifies them."""
