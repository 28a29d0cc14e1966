"""Moving memory in and out: importers, export and backup."""
