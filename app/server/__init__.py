"""What keeps the page safe among strangers: limits, the password, uploads and their expiry."""
