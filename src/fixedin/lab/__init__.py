"""What users write: case, image and script files, environment listings, and where steps run."""
