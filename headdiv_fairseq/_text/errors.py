"""The error that reports bad input."""


class HeaddivError(ValueError):
    """Bad input or an impossible request. The message is one line that names the cause."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise HeaddivError(message)


def first_line(error: BaseException) -> str:
    """The start of another library's message, to quote inside one of ours."""
    return (str(error).strip() or type(error).__name__).splitlines()[0]
