"""Everything fetched that is not a model's reply: pinned files, the web, substance facts. All of it is cached."""
