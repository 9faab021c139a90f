import pytest

from replab_core.errors import UserError
from replab_datasets.records import Source
from replab_datasets.youtube.links import parse_sources

ID = "-a_B0c1D2e3"


@pytest.mark.parametrize(
    "text",
    [
        ID,
        f"\ufeff '{ID} \r\n\r\n",
        f"https://www.youtube.com/watch?v={ID}&list=PL1&t=30s",
        f"<http://m.youtube.com/watch?feature=share&v={ID}>",
        f"youtu.be/{ID}?si=abc",
        f"https://YouTube.com/shorts/{ID}/",
        f"https://www.youtube-nocookie.com/embed/{ID}",
        f"{ID}, https://youtu.be/{ID}",
    ],
)
def test_an_id_is_found_in_each_way_of_writing_it(text):
    assert parse_sources(text) == [Source(ID)]


@pytest.mark.parametrize(
    "span",
    [" 12 90", "\t12.0\t90", ",12,90", " 0:12-1:30", " 0:12 – 0:01:30", " 12s to 90s", "?start=12&end=90"],
)
def test_a_span_is_found_in_each_way_of_writing_it(span):
    assert parse_sources(f"https://www.youtube.com/embed/{ID}{span}") == [Source(ID, (12, 90))]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("short", "not a YouTube link"),
        (f"https://example.org/watch?v={ID}", "not a YouTube link"),
        (f"https://youtube.com.example.org/watch?v={ID}", "not a YouTube link"),
        (f"https://youtube.com@example.org/watch?v={ID}", "not a YouTube link"),
        ("https://www.youtube.com/playlist?list=PL1", "not a link to one video"),
        (f"{ID} 12", "a start and an end"),
        (f"{ID} 1,5 3,5", "a start and an end"),
        (f"{ID} 9 3", "must end after it starts"),
        (f"{ID} 0 3:00:00", "limit of 120 minutes"),
    ],
)
def test_a_bad_line_is_named_with_its_cause(line, cause):
    with pytest.raises(UserError, match=f"^Line 2: .*{cause}"):
        parse_sources(f"{ID}\n{line}")
