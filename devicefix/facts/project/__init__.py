"""The project's files: imports, class bodies and parsed trees."""
