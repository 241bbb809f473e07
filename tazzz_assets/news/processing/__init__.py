"""Taking posts from the queue, and giving each a direction, two scores and a summary."""
