"""The exception type for user-facing errors."""


class FogtownError(ValueError):
    """Invalid input or an unusable environment. The message names the cause and the remedy."""
