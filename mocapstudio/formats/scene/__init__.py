"""The `*.scene` text format for props."""
