"""Release 0.3.0 put no seal in a report. One counts as untouched while it keeps its exact form."""

import re
import time
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from hashlib import sha256
from pathlib import Path
from zipfile import ZipInfo

_DIGEST_OF_THE_HEAD = "b2123d6b416accc5"
_TEXT = r"""(?:[^<>&"']|&(?:amp|lt|gt|quot|\#x27);)*+"""
_STATEMENT = rf"""(?:<p\ class="doubt">{_TEXT}</p>\n)? <p\ class="body">{_TEXT}</p>\n
    (?:<p\ class="caveat">{_TEXT}</p>\n)*"""
_BLOCK = rf"""<img\ alt="{_TEXT}"\ src="data:image/svg\+xml;base64,[\w+/=]++">\n
    | <div\ class="rows"><table>\n
        (?:<tr>(?:<t[hd](?:\ class="(?:number|short)")?>{_TEXT}</t[hd]>)++</tr>\n)++</table></div>\n
    | <p\ class="how"><b>How</b>\n{_TEXT}</p>\n
    | <p\ class="(?:caption|caveat)">{_TEXT}</p>\n
    | <h3\ class="subheading">The\ other\ reading</h3>\n<p\ class="body">{_TEXT}</p>\n
    | <h3\ class="subheading">{_TEXT}</h3>\n"""
_PAGE = re.compile(
    rf"""<title>(?P<title>{_TEXT})</title><h1>(?P=title)</h1>\n
    (?:<p\ class="remark">{_TEXT}</p>\n)*+
    <dl><dt>Data</dt><dd>{_TEXT}</dd><dt>Written</dt><dd>(?P<day>\d\d?\ [A-Z][a-z]+\ \d{{4}})</dd>
        (?:<dt>Data\ covers</dt><dd>{_TEXT}</dd>)?</dl>\n
    (?:<section><h2>Findings</h2>\n
        (?:<h3><a\ href="\#finding-\d+">{_TEXT}</a></h3>\n{_STATEMENT})++</section>\n)?
    (?:<section\ id="finding-\d+"><h2>{_TEXT}</h2>\n{_STATEMENT}(?:{_BLOCK})*+</section>\n)++
    (?:<section><h2>Appendix:\ the\ queries</h2>\n
        (?:<h3>{_TEXT}</h3>\n
            (?:(?:<p\ class="caption">{_TEXT}</p>\n)*+<pre\ class="code">{_TEXT}</pre>\n)++
        )++</section>\n)?
    </html>\n""",
    re.VERBOSE,
)
_SUMMARY = re.compile(rf"""\#finding-(\d+)">({_TEXT})</a></h3>\n({_STATEMENT})""", re.VERBOSE)
_NEVER_MODIFIED = (
    rb'<dcterms:created xsi:type="dcterms:W3CDTF">([^<]+)</dcterms:created>'
    rb'<dcterms:modified xsi:type="dcterms:W3CDTF">\1</dcterms:modified>'
)
# python-docx, saving it again, keeps the dates but writes the description as <dc:description/>.
_OF_A_DOCUMENT = re.compile(
    rb"<dc:description></dc:description><cp:lastModifiedBy/><cp:revision>1</cp:revision>%s"
    rb"<cp:category/></cp:coreProperties>" % _NEVER_MODIFIED
)
_OF_A_WORKBOOK = re.compile(
    rb"<cp:lastModifiedBy>Agent-AMA</cp:lastModifiedBy>%s</cp:coreProperties>" % _NEVER_MODIFIED
)
_XLSXWRITERS_DAY = (1980, 1, 31)
_SAVING_SECONDS = 10


def is_an_untouched_page(path: Path) -> bool:
    """Other markup is a sign of editing. So is a repeated text that differs, or a later date."""
    head, _, body = path.read_text("utf-8", "replace").partition("</style>\n")
    is_ours = sha256(head.encode()).hexdigest().startswith(_DIGEST_OF_THE_HEAD)
    if not (is_ours and (page := _PAGE.fullmatch(body))):
        return False
    repeats = [
        f'<section id="finding-{number}"><h2>{heading}</h2>\n{statement}'
        for number, heading, statement in _SUMMARY.findall(body)
    ]
    repeats += [f"<h2>{heading}</h2>" for heading in re.findall(r"<h3>([^<]*)</h3>", body)]
    return all(repeat in body for repeat in repeats) and not _was_saved_after(path, page["day"])


def _was_saved_after(path: Path, day: str) -> bool:
    """With a day's grace: a run may pass midnight, or have been in another time zone."""
    try:
        written = datetime.strptime(day, "%d %B %Y").date()
    except ValueError:
        return True
    return date.fromtimestamp(path.stat().st_mtime) > written + timedelta(days=1)


def is_an_untouched_package(properties: bytes, parts: Sequence[ZipInfo]) -> bool:
    """Whatever saves one again writes its properties anew, or gives some part a new time."""
    times = {time.mktime((*part.date_time, 0, 0, 0)) for part in parts}
    if _OF_A_DOCUMENT.search(properties):
        return max(times) - min(times) <= _SAVING_SECONDS
    days = {part.date_time[:3] for part in parts}
    return bool(_OF_A_WORKBOOK.search(properties)) and days == {_XLSXWRITERS_DAY}
