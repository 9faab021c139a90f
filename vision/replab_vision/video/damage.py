"""What was lost from a video that was read as far as it decodes."""

from dataclasses import dataclass, field

_MOST_NAMED = 3
_SAME_PLACE = 30  # frames; one bad packet also spoils the frames that refer to it


@dataclass
class Damage:
    """Give one to `read_frames`, which fills it in. It is false for a whole video."""

    places: list[int] = field(default_factory=list)  # frame numbers near which something is spoilt or missing
    is_cut_off: bool = False
    frames: int = 0  # that were read
    missing_seconds: float = 0  # 0 where the file does not say how long it should be

    def __bool__(self) -> bool:
        return self.is_cut_off or bool(self.places)

    def note(self, frame: int) -> None:
        if not self.places or frame - self.places[-1] > _SAME_PLACE:
            self.places.append(frame)

    def describe(self, name: str) -> str:
        """One or two sentences; empty for a whole video."""
        if not self:
            return ""
        places = self.places
        if self.is_cut_off:  # a cut spoils the last packet, which is no second fault
            places = [place for place in places if self.frames - place > _SAME_PLACE]
        faults = []
        if places:
            named = ", ".join(f"{place:,}" for place in places[:_MOST_NAMED])
            more = f" and in {len(places) - _MOST_NAMED:,} more places" if len(places) > _MOST_NAMED else ""
            noun = "frames" if len(places) > 1 else "frame"
            faults.append(f"is damaged near {noun} {named}{more}")
        if self.is_cut_off:
            faults.append("is cut off or was never closed")
        lost = f", and about {self.missing_seconds:.1f} s could not" if self.missing_seconds >= 0.05 else ""
        return f"{name} {', and '.join(faults)}. {self.frames:,} frames could be read{lost}."
