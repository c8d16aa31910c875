"""What the lab keeps on disk: locks, environments, bases, files and run records."""
