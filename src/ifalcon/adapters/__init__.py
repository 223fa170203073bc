"""Faces for other libraries. Each needs an extra, and is imported on its own."""
