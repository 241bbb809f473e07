"""Classifying: takes posts from the queue, and gives each a direction, two scores and a summary."""
