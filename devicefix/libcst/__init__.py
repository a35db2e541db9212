"""devicefix as a step in a LibCST pipeline. List this package under `modules` to find it there."""
