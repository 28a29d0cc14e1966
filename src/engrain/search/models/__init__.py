"""Embedders and rerankers, and how they are fetched, prepared and loaded."""
