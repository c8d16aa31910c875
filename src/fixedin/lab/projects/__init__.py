"""What a project declares, in the files of its own tools. None of its code runs here."""
