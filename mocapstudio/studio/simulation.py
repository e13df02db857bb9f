"""Running the particle simulation along with the playhead, and keeping its bake."""

from mocapstudio.document.document import Document
from mocapstudio.particles.bake import MOST_BYTES, Bake, Particles
from mocapstudio.problems import MocapError
from mocapstudio.studio.tasks import Progress, Tasks

_LOOKAHEAD_SECONDS = 0.4  # so that playback does not outrun the bake


class Simulation:
    """While it runs, it bakes as far as the playhead. Scrubbing only reads what is baked."""

    def __init__(self, tasks: Tasks) -> None:
        self._tasks = tasks
        self.running = False
        self.bake: Bake | None = None

    def clear(self) -> None:
        self._tasks.cancel("bake")
        self.bake = None

    def reset(self) -> None:
        self.clear()
        self.running = False

    def follow(self, document: Document, frame: int) -> None:
        if not document.emitters:
            self.reset()
            return
        motion = document.dressed(document.original)
        if self.bake and not self.bake.suits(motion, document.emitters, document.forces):
            self.clear()
        if not self.running or self._tasks.find("bake"):
            return
        self.running = False  # so that a failure is reported once, and not on every frame
        bake = self.bake = self.bake or Bake(motion, document.emitters, document.forces)
        self.running, now = True, frame * motion.frame_time
        # The playhead comes first: at the memory bound, baking ahead could drop it.
        wanted = now + _LOOKAHEAD_SECONDS if bake.covers(now) and bake.size < MOST_BYTES / 2 else now
        if not bake.covers(wanted):
            self._tasks.start("bake", "", lambda progress: self._extend(bake, wanted, progress))

    def _extend(self, bake: Bake, seconds: float, progress: Progress) -> None:
        try:
            while not bake.step_toward(seconds):
                progress(0.0)
        except MocapError:
            self.running = False
            raise

    def particles_at(self, document: Document, frame: int) -> Particles | None:
        motion = document.dressed(document.original)
        if self.bake is None or not self.bake.suits(motion, document.emitters, document.forces):
            return None
        return self.bake.at(frame * motion.frame_time)

    def baked_frames(self, document: Document) -> tuple[float, float] | None:
        baked, frame_time = self.bake and self.bake.baked, document.original.frame_time
        return (baked[0] / frame_time, baked[1] / frame_time) if baked else None
