"""One module a command. Each imports only its options until it runs."""
