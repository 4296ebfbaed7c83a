"""Files: bytes to messages and arrays, and back. Nothing here knows a graph."""
