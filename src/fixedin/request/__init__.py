"""What the user asked: a case, what they changed about it, and the environments that they named."""
