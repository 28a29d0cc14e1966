"""Moving memory in and out: importers and export."""
