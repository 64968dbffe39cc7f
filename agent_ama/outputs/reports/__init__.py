"""Findings as a document: one outline, written as a web page, for Word or for Excel."""
