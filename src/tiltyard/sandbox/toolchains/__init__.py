"""The compilers and interpreters of other languages than Python. Each is described by one TOML file."""
