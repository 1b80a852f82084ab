"""The lesson files and their format. It imports only the kit, so pages may import it."""
