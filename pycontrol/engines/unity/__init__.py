"""Out-of-process engines: the Unity player, or any other implementation of docs/protocol.md."""
