"""What calls of torch and of other libraries do to values."""
