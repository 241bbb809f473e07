"""A live search's events on their way to a client, as server-sent events or over Socket.IO."""
