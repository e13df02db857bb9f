"""glTF 2.0: metres, Y up, and float32 accessors."""
