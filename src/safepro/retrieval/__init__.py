"""Whatever is fetched besides a model's reply: pinned files, the web, substance facts. All is cached."""
