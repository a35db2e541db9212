"""A stand-in for GitHub on loopback, and the programs and tools that the bot's tests share."""
