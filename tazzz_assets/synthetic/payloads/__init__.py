"""Raw payloads with the outline, size and compressibility of each platform's. No adapter reads them."""
