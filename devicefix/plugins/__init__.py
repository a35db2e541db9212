"""Third-party rules, LibCST transformers and Bowler queries."""
