from replab_datasets.models import audits, downloads, holds, transfers
from replab_datasets.models.clips import Clip, ClipState, Video
from replab_datasets.models.datasets import Action, Dataset
from replab_datasets.models.people import Invitation, Member, Role
from replab_datasets.models.releases import Release

__all__ = [
    "Action",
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
    "holds",
    "transfers",
]
