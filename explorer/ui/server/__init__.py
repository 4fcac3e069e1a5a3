"""The web server: the app, its requests, its public endpoints and the classroom."""
