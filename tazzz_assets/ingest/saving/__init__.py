"""The save path: which car a record is about, how records merge into it, and writing it with its card."""
