"""Formatting and static checks of the whole repository."""
