"""`upgrade`: the newest versions that keep a command passing, and what holds the rest back."""
