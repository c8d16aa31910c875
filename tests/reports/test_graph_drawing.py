from fixedin.reports.graph_drawing import graph_text, mermaid, picture
from fixedin.reports.shrink_answer import shrink_markdown, shrink_text
from fixedin.results.shrunk import Shrunk, SmallNode

NODES = (
    SmallNode("Relu", "first", takes=("float32[2]",)),
    SmallNode("Neg", "", (0,)),
    SmallNode("Add", "", (0, 1), gives=("float32[2]",)),
    SmallNode("Shape", "apart"),
)


def test_a_value_runs_down_its_lane_to_its_last_use():
    assert graph_text(NODES) == [
        "o    Relu   'first'  in: float32[2]",
        "|",
        "+-o  Neg",
        "| |",
        "o-+  Add    out: float32[2]",
        "",
        "o    Shape  'apart'",
    ]


def test_each_picture_has_every_edge():
    edges = [line.strip() for line in mermaid(NODES) if "-->" in line]
    assert edges == ["n0 --> n1", "n0 --> n2", "n1 --> n2"]
    assert (len(picture(NODES).boxes), len(picture(NODES).paths)) == (4, 3)


def test_a_nodes_name_stays_text():
    name = '"]\n```\nclick n0 <img src=x>\x1b[2J'
    found = Shrunk("m.onnx", ops=("Relu",), graph=(SmallNode("Relu", name),), is_smallest=True)
    markdown = shrink_markdown(found)
    assert markdown.count("```") == 2 and "<img" not in markdown and markdown.count('"') == 2
    assert "\x1b" not in shrink_text(found, 100)
