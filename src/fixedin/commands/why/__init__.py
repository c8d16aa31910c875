"""`why`: what broke it, what fixed it, and what to pin."""
