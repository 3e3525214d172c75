"""The library's one error."""


class FileProblem(ValueError):
    """A user's file cannot be read. The message names the file, the row and the cure."""
