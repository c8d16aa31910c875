"""What every search shares: what counts as the bug, running, confirming and remedies."""
