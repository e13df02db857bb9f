"""The immutable values that everything else works on: skeletons, clips, animations and markers."""
