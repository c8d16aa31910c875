"""Making smaller models from one that fails. It runs beside the reference's packages."""
