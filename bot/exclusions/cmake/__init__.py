"""CMake: its commands and guards, and the lists, keywords and properties that switch tests off."""
