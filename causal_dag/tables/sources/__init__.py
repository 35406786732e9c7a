"""Where tables come from. Every kind of file or frame gives its rows as batches of Arrow arrays."""
