"""Which files and folders an assistant's tools may use."""
