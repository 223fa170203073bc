"""Jobs on any `concurrent.futures.Executor`. A job carries all that it needs, and names no file."""
