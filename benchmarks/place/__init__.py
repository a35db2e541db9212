"""Measures `devicefix run --place` on the test suites of real libraries."""
