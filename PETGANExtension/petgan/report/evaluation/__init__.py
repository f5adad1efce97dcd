"""The words, tables and charts of an evaluation."""
