"""Answer the question that a page asks before a change that cannot be undone."""

import html
import re


def confirm(client, asked, **options):
    """Presses the button on the page `asked`, which a POST by this client gave."""
    assert 'name="confirmed"' in asked.text, "No question was asked."
    fields = {}
    for name, value in re.findall(r'<input type="hidden" name="([^"]*)" value="([^"]*)">', asked.text):
        fields.setdefault(html.unescape(name), []).append(html.unescape(value))
    return client.post(asked.wsgi_request.get_full_path(), fields, **options)
