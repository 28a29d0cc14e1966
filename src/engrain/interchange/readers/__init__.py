"""One reader for each format. A reader turns a path into items, and never touches the store."""
