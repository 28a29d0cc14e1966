"""Answers the hooks of coding clients from plain files. Standard library only: no database, model or network."""
