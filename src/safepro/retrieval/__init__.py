"""Fetches and caches everything except model replies: pinned files, web pages and substance facts."""
