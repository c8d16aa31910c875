"""`bisect`: where the verdict changes over one package's releases."""
