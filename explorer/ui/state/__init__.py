"""What the server holds while it runs, and what one request sees of it."""
