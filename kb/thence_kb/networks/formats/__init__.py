"""One module to a file format. Each has `read(source)`, and those that can be written have `write(model)`."""
