"""The GitHub bot: keeps one pull request of fixes open, and reviews other pull requests."""
