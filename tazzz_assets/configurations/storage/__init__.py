"""The storage of spec sheets. Their meaning is in `parsing`, and whole-table work in `diet`."""
