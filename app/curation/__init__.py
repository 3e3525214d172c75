"""What admins change, and the record of it."""
