"""The rules that raise and resolve alerts."""
