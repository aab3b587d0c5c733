"""Tells machine code and bytecode by their contents. Weights and books have names like .bin too."""

from typing import BinaryIO

_MACH_O = (b"\xfe\xed\xfa\xce", b"\xfe\xed\xfa\xcf", b"\xce\xfa\xed\xfe", b"\xcf\xfa\xed\xfe")
_UNIVERSAL = (b"\xca\xfe\xba\xbe", b"\xca\xfe\xba\xbf")
# A Java class has the same magic, and its version where a universal binary counts its architectures.
_JAVA_VERSIONS = range(45, 200)
_PYTHON_3_MAGIC = range(3000, 4000)


def why_not_source(name: str, start: bytes, file: BinaryIO) -> str:
    """Empty if the file may be shipped. Takes its first 64 bytes or more, and the file to seek in."""
    if kind := native_kind(start, file):
        return f"{name} is a native binary ({kind}). Ship source that a judge can read."
    if kind := foreign_bytecode_kind(start):
        return f"{name} is {kind} bytecode. Ship source that a judge can read."
    if name.lower().endswith((".pyc", ".pyo")) or is_bytecode(start):
        return f"{name} is Python bytecode without its source. Ship the .py file."
    return ""


def native_kind(start: bytes, file: BinaryIO) -> str | None:
    if start.startswith(b"\x7fELF"):
        return "ELF"
    if start.startswith(_MACH_O):
        return "Mach-O"
    if start.startswith(_UNIVERSAL) and int.from_bytes(start[4:8], "big") < _JAVA_VERSIONS.start:
        return "Mach-O"
    if start.startswith(b"MZ") and len(start) >= 64:
        file.seek(int.from_bytes(start[60:64], "little"))
        if file.read(4) == b"PE\0\0":
            return "PE"
    return None


def foreign_bytecode_kind(start: bytes) -> str | None:
    if start.startswith(b"\0asm\x01\0\0\0"):
        return "WebAssembly"
    if start.startswith(_UNIVERSAL[0]) and int.from_bytes(start[6:8], "big") in _JAVA_VERSIONS:
        return "JVM"
    # Weights are zips too, so a jar is known by its first member.
    if start.startswith(b"PK\x03\x04"):
        first = start[30 : 30 + int.from_bytes(start[26:28], "little")]
        if first.startswith(b"META-INF/") or first.endswith(b".class"):
            return "JVM"
    return None


def is_bytecode(start: bytes) -> bool:
    """A version, CRLF, four bytes of flags, eight about the source, and a marshalled code object."""
    return (
        int.from_bytes(start[:2], "little") in _PYTHON_3_MAGIC
        and start[2:4] == b"\r\n"
        and int.from_bytes(start[4:8], "little") <= 3
        and start[16:17] in (b"c", b"\xe3")
    )
