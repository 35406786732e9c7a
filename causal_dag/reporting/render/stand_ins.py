"""Our own symbols in an encoding that lacks them, such as cp1252 in a pipe on Windows."""

_STAND_INS = {
    "─": "-",
    "⊥": "_||_",
    "Σ": "sum",
    "±": "+/-",
    "×": "x",
    "²": "^2",
    "‘": "'",
    "’": "'",
    "…": "...",
}


def with_stand_ins(text: str, stream: object) -> str:
    """The text, with ASCII for each of our symbols that the stream cannot carry."""
    encoding = getattr(stream, "encoding", None) or "utf-8"
    lacking = {symbol: plain for symbol, plain in _STAND_INS.items() if not symbol.encode(encoding, "ignore")}
    return text.translate(str.maketrans(lacking))
