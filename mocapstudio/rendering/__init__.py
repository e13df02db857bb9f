"""The OpenGL stage, with no window of its own. The same code draws the studio view and movies."""
