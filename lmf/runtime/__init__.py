"""Cancellation, the thread pool, background jobs and caches."""
