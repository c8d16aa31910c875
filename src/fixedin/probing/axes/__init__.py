"""What a bisect can range over, one file each."""
