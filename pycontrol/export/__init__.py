"""Scene export: glTF files and SVG street maps."""
