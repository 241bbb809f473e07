"""Storing cards and keeping them current: the outbox, the drain and repricing."""
