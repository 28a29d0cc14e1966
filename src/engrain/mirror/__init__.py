"""The `.engrain/` folder as plain files. Hooks read it, so it imports only cheap parts of the standard library."""
