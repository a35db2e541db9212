"""How values change under tests, in containers and in attributes."""
