"""The server: how full its disk and memory are, and how fast they fill."""
