"""Steps that make raw capture usable. Each takes a clip and gives a clip."""
