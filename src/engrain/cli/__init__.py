"""The command line. Each module holds a few commands, and is imported only when one of them runs."""
