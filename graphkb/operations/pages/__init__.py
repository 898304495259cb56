"""Pages: the documents and sources that were read from files, and whose text is their files'."""
