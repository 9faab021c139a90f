"""One clip's repetitions, and its movement beside another clip's."""

from typing import Any

from django import forms
from django.http import Http404, HttpResponse
from django.urls import path, reverse

from replab_annotator.services.tracks import JOINTS
from replab_annotator.services.workbench import describe_player
from replab_datasets.access import clip_for
from replab_datasets.models import Clip
from replab_frontend.pages import Request, page_of, render_in
from replab_ml.motion.angles import ANGLE_JOINTS, ANGLE_NAMES
from replab_ml.services.motion import comparable_clips, measure_clip

CHOICES_SHOWN = 12


class CompareForm(forms.Form):
    other = forms.IntegerField(required=False, min_value=1, max_value=10**18)
    mirror = forms.BooleanField(required=False)
    search = forms.CharField(required=False)


def compare(request: Request, clip_id: int) -> HttpResponse:
    clip = clip_for(request.user, clip_id)
    form = CompareForm(request.GET)
    if not form.is_valid():
        raise Http404
    given = form.cleaned_data
    context = {**given, "tab": "clips", "clip": clip}
    if given["other"] and clip.poses:
        other = clip_for(request.user, given["other"])
        context |= {"other": other, "pair": (clip, other), "setup": _setup(clip, other, given["mirror"])}
    elif clip.poses:
        measures = measure_clip(clip)
        choices = comparable_clips(request.user, clip, given["search"], CHOICES_SHOWN + 1)
        context |= {
            "page": page_of(request, list(enumerate(measures, 1))),
            "odd_count": sum(bool(each.odd) for each in measures),
            "choices": choices[:CHOICES_SHOWN],
            "has_more": len(choices) > CHOICES_SHOWN,
        }
    template = "motion/compare.html" if "setup" in context else "motion/clip.html"
    return render_in(request, clip.dataset, template, context)


def _setup(clip: Clip, other: Clip, mirror: bool) -> dict[str, Any]:
    """What `js/compare.js` starts from."""
    corners = [[JOINTS.index(joint) for joint in joints] for joints in ANGLE_JOINTS]
    return {
        "clips": [describe_player(clip), describe_player(other)],
        "address": f"{reverse('api-compare-clips', args=[clip.pk, other.pk])}?mirror={mirror}",
        "corners": dict(zip(ANGLE_NAMES, corners, strict=True)),
    }


urlpatterns = [path("clips/<id:clip_id>/compare/", compare, name="compare")]
