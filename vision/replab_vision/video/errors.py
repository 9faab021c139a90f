from replab_core.errors import UserError


class BadVideo(UserError):
    """The file itself is at fault: not a video, cut off, damaged or past a limit."""


class DamagedVideo(BadVideo):
    """Cut off or damaged. A part of it may still decode, which `repair_video` keeps."""
