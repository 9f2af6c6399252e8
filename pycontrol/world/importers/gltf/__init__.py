"""Import glTF 2.0 files as vehicles, people, props and whole cities."""
