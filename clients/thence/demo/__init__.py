"""What `thence demo` runs, and the files that it loads."""
