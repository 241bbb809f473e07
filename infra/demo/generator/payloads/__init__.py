"""Generated cars in each platform's own shapes, as large and as compressible as the real ones.

The generator keeps them as raw payloads, the stand-ins serve them, and the real adapters read them.
"""
