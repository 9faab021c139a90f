"""What all commands share: `--json`, and a progress bar on standard error."""

import json
from collections.abc import Iterator
from contextlib import contextmanager

import click
from tqdm import tqdm

from replab_core.progress import Progress

json_option = click.option("--json", "as_json", is_flag=True, help="Print only JSON on standard output.")


def report(as_json: bool, result: object, text: str) -> None:
    click.echo(json.dumps(result) if as_json else text)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    layout = "{percentage:3.0f}% |{bar:30}| {elapsed} {desc}"
    with tqdm(total=1.0, bar_format=layout, delay=1, leave=False, mininterval=0.5, miniters=0) as bar:

        def show(done: float, step: str) -> None:
            bar.set_description_str(step, refresh=False)
            bar.update(min(done, 1.0) - bar.n)

        yield show
