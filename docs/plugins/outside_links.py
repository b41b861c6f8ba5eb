"""A MkDocs hook that gives a page to each file or folder outside docs/ that the manual links to.

Pages link to `../examples/refunds.py`, which works in the repository. The site has no repository to send its
readers to, so it shows the file itself. A link to something that does not exist fails a strict build.
"""

import os
import re
from pathlib import Path

from mkdocs.structure.files import File, InclusionLevel

ROOT = Path(__file__).resolve().parents[2]
DOCS = ROOT / "docs"

# A block of code is matched too, so that what looks like a link inside it is passed over.
_CODE_OR_LINK = re.compile(r"^```.*?^```|(?<=\]\()(?P<path>[^)#:\s]+)(?=[#)])", re.S | re.M)


def on_files(files, config):
    """Point each page's links at the site's own pages, and add those that are missing."""
    waiting = [DOCS / file.src_uri for file in files.documentation_pages()]
    seen = set(waiting)
    while waiting:
        source = waiting.pop()
        text, targets = _relinked(source)
        if source.is_relative_to(DOCS):
            files.get_file_from_path(_page_of(source)).content_string = text
        else:
            files.append(
                File.generated(config, _page_of(source), content=text, inclusion=InclusionLevel.NOT_IN_NAV)
            )
        new = {target for target in targets if not target.is_relative_to(DOCS)} - seen
        seen |= new
        waiting += sorted(new)
    return files


def _page_of(path):
    """Where it stands in the site."""
    if path.is_relative_to(DOCS):
        return path.relative_to(DOCS).as_posix()
    # The suffix keeps a README.md from becoming its folder's index.
    return f"files/{path.relative_to(ROOT).as_posix()}.md"


def _relinked(source):
    """Its Markdown as the site needs it, and the files that it links to."""
    targets = []

    def relink(match):
        if not match["path"]:
            return match[0]
        target = (source.parent / match["path"]).resolve()
        if not (target.exists() and target.is_relative_to(ROOT)):
            return match[0]
        targets.append(target)
        return Path(os.path.relpath(_page_of(target), Path(_page_of(source)).parent)).as_posix()

    return _CODE_OR_LINK.sub(relink, _markdown_of(source)), targets


def _markdown_of(path):
    if path.suffix == ".md":
        return path.read_text(encoding="utf-8")
    heading = f"# `{path.relative_to(ROOT).as_posix()}`\n\n"
    if path.is_dir():
        names = sorted(each.name for each in path.iterdir() if each.is_file())
        return heading + "".join(f"- [`{name}`]({path.name}/{name})\n" for name in names)
    return f"{heading}````{path.suffix.removeprefix('.')}\n{path.read_text(encoding='utf-8')}\n````\n"
