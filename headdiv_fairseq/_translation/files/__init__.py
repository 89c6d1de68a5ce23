"""The one job that translates files, for the command, Python and the server. Start at job.py."""
