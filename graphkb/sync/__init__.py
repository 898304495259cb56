"""Keeping stores on several machines alike, through a log in an S3 bucket."""
