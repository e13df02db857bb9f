"""The window, in Dear PyGui. Panels draw the studio's state and call its methods."""
