"""A module for each platform: its generated records, and the stand-in that serves them.

The records have the platform's own shapes, and are as large and as compressible as the real ones. The
generator keeps them as raw payloads, and the real adapters read them.
"""
