from datasets.models import audits, downloads, transfers
from datasets.models.clips import Clip, ClipState, Video
from datasets.models.datasets import Action, Dataset
from datasets.models.people import ApiToken, Invitation, Member, Role
from datasets.models.releases import Release

__all__ = [
    "Action",
    "ApiToken",
    "Clip",
    "ClipState",
    "Dataset",
    "Invitation",
    "Member",
    "Release",
    "Role",
    "Video",
    "audits",
    "downloads",
    "transfers",
]
