"""Which version fixed it, which broke it, and what to pin."""
