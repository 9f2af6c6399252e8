"""The four reports agree with each other and escape user-supplied text."""

import base64
import csv
import io
import json
import re
from xml.etree import ElementTree

import pytest
from PIL import Image

METHOD_NAME = "+<b>50%_$x$\\霧"


def test_reports_agree_and_escape_method_names(pairs_directory, fogtown, tmp_path):
    output_directory = tmp_path / "reports"
    status, output = fogtown(
        "benchmark", pairs_directory, "-o", output_directory, "--methods", f"he09,{METHOD_NAME}=none", "--frames", 3
    )
    assert status == 0
    results = json.loads((output_directory / "results.json").read_text())
    score_key = (METHOD_NAME, "thin", None, "mad")
    [score] = [entry for entry in results["scores"] if tuple(entry.values())[:4] == score_key]
    assert score["value"] == pytest.approx((10 + 30 + 40) / 3 / 255) and "0.105" in output
    assert len(results["images"]) == 12 and "3 of the 4 frames" in results["protocol"][0]

    rows = list(csv.DictReader(io.StringIO((output_directory / "results.csv").read_text())))
    assert [float(row["value"]) for row in rows] == pytest.approx(
        [entry["value"] for entry in results["scores"]], abs=1e-6
    )
    assert {row["method"] for row in rows} == {"he09", f"'{METHOD_NAME}"}
    assert rows[0]["protocol"] == " ".join(results["protocol"])

    latex = (output_directory / "table.tex").read_text()
    assert r"+\textless{}b\textgreater{}50\%\_\$x\$\textbackslash{}霧 & " in latex
    assert "0.105" in latex and "3 of the 4 frames" in latex and r"95\% percentile" in latex
    assert len({line.count(" & ") for line in latex.splitlines() if line.endswith(r"\\")}) == 1

    page = (output_directory / "report.html").read_text()
    assert "<b>" not in page and "&lt;b&gt;" in page and "0.105" in page and "3 of the 4 frames" in page
    sources = re.findall(r'src="([^"]*)"', page)
    assert all(source.startswith("data:image/") for source in sources)
    plot, *thumbnails = (base64.b64decode(source.partition(",")[2]) for source in sources)
    assert METHOD_NAME in ElementTree.fromstring(plot).itertext()
    assert len(thumbnails) == 3 * 2 * 4 and Image.open(io.BytesIO(thumbnails[0])).size == (30, 20)
