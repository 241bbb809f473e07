"""When to start again something that has died."""

FIRST_DELAY_SECONDS = 0.5
LONGEST_DELAY_SECONDS = 30.0
# After this long alive, a death is a new incident and not a crash loop.
STEADY_SECONDS = 60.0


class Backoff:
    def __init__(self) -> None:
        self._started_at = 0.0
        self._due_at = 0.0
        self._delay_seconds = 0.0

    def is_due(self, now: float) -> bool:
        return now >= self._due_at

    def note_start(self, now: float) -> None:
        self._started_at = now

    def note_death(self, now: float) -> float:
        """Returns the seconds until the next start."""
        if now - self._started_at >= STEADY_SECONDS:
            self._delay_seconds = 0
        self._delay_seconds = min(self._delay_seconds * 2 or FIRST_DELAY_SECONDS, LONGEST_DELAY_SECONDS)
        self._due_at = now + self._delay_seconds
        return self._delay_seconds
