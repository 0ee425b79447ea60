import json
from base64 import b64encode

from tests.support.examples import SECRET, Example, Expected, png

PAGES = [
    {
        "layout_dets": [{"category_type": "title", "text": SECRET}],
        "page_info": {"image_path": name, "page_attribute": {"language": "english"}},
        "extra": {"relation": []},
    }
    for name in ("report.pdf_11.jpg", "page-d156.png")
]
PICTURES = [png("red"), png("blue")]
AUTHORS = {
    "OmniDocBench.json": PAGES,
    "with_mask.json": [],
    "images/report.pdf_11.jpg": PICTURES[0],
    "images/page-d156.png": PICTURES[1],
}
PEERS = {
    "OmniDocBench.tsv": [
        {"index": index, "image": b64encode(picture).decode(), "answer": json.dumps(page)}
        for index, (picture, page) in enumerate(zip(PICTURES, PAGES, strict=True))
    ]
}
PROMPT = r"""@Convert this page to Markdown.
Copy all of its text exactly, in reading order, and keep its headings, paragraphs and lists. Don't guess at text.
Write formulas in LaTeX: between \( and \) inside a line, and between \[ and \] on their own.
Write tables in HTML, between <table> and </table>.
Leave figures out, and don't describe them.
Reply with the Markdown alone."""  # noqa: E501
MARKDOWN = "# Sales\n\n<table><tr><td>4</td></tr></table>\n\n\\[ x^2 \\]"

EXAMPLES = [
    Example(
        benchmark="omnidocbench",
        split=split,
        source="evalscope 1.14.1, omnidoc_bench and its sample rows; lmms-eval 0.7.3",
        files=files,
        replies={"report.pdf_11.jpg": f"<think>A table.</think>{MARKDOWN}", "page-d156.png": "Hi"},
        groups={"page-d156.png": {"language": "english"}},
        protocols={
            "standard official": Expected(
                prompts={"page-d156.png": PROMPT},
                scores={"report.pdf_11.jpg": None, "page-d156.png": None},
                metrics={"accuracy": None},
            )
        },
        submission=f"page-d156.md\nHireport.pdf_11.md\n{MARKDOWN}",
    )
    for split, files in (("v1.6", AUTHORS), ("v1.0", PEERS))
]
