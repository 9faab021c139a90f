import numpy as np
import pytest

from replab_core.errors import UserError
from replab_datasets.records import FileRef
from replab_ml.backbone import cache_bytes
from replab_ml.backbone.cache import FeatureCache
from tests.support.videos import read_bar_code, write_bar_coded


class BarCodeCache(FeatureCache):
    """Its backbone gives each frame's bar code as every feature."""

    frames_computed = 0

    def load_backbone(self, name):
        def backbone(pictures):
            self.frames_computed += len(pictures)
            return np.stack([np.full((7, 7, 768), read_bar_code(each), np.float16) for each in pictures])

        return backbone


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("videos")
    paths = {count: write_bar_coded(folder / f"{count}.mp4", count) for count in (5, 6, 7)}
    return {count: FileRef(lambda path=path: path) for count, path in paths.items()}


def cache_for(folder, frames):
    return BarCodeCache(folder, cache_bytes(frames), "cpu", folder)


def test_every_frame_is_computed_once_and_in_order(tmp_path, videos):
    assert cache_for(tmp_path, 99)(videos[5], "swin-t")[:, 3, 3, 0].tolist() == [0, 1, 2, 3, 4]
    later = cache_for(tmp_path, 99)
    assert later(videos[5], "swin-t").shape == (5, 7, 7, 768)
    assert later.frames_computed == 0
    later(videos[5], "video-swin-t-k400")
    assert later.frames_computed == 5


def test_the_clip_unused_for_longest_makes_room(tmp_path, videos):
    cache = cache_for(tmp_path, 13)
    for count in (5, 6, 5, 7):
        cache(videos[count], "swin-t")
    assert sorted(path.stat().st_size for path in tmp_path.glob("*.f16")) == [cache_bytes(5), cache_bytes(7)]


def test_a_clip_larger_than_the_cap_is_refused_and_leaves_nothing(tmp_path, videos):
    with pytest.raises(UserError, match="One clip's features do not fit"):
        cache_for(tmp_path, 4)(videos[5], "swin-t")
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) == 0


def test_clips_that_keep_pushing_each_other_out_stop_the_run(tmp_path, videos):
    cache = cache_for(tmp_path, 8)
    with pytest.raises(UserError, match="training clips' features do not fit"):
        for count in (5, 6) * 3:
            cache(videos[count], "swin-t")


def test_even_half_written_features_are_named_by_their_video_and_do_not_pile_up(tmp_path, videos):
    (tmp_path / "swin-t-killed.partial").write_bytes(b"features")
    cache, names = cache_for(tmp_path, 99), set()
    cache.progress = lambda *_: names.update(path.name for path in tmp_path.iterdir())
    cache(FileRef(videos[5].path, "a1b2"), "swin-t")
    assert names == {"lock", "swin-t-a1b2.partial"}
