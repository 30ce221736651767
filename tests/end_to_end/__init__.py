"""Tests of the product as a whole: the command, and the folders that it writes."""
