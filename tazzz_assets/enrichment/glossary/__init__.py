"""The glossary: Russian terms by domain, and the catalogue of makes and models."""
