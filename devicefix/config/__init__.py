"""What the user asks for: settings, ignore comments and the baseline."""
