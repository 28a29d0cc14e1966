"""The bi-temporal store of records and links, with its one gate in and its one gate out."""
