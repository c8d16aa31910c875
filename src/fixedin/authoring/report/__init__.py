"""Reading a bug report: its candidates for code and versions, and what it says of them."""
