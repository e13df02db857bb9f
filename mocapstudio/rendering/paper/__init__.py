"""The paper style: a shot as flat shapes on white, drawn without OpenGL."""
