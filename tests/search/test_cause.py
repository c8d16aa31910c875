from fixedin.search.cause import find_cause


def test_the_package_or_its_dependencies():
    def finding(differing, rule):
        return find_cause("pkg", differing, lambda subsets: [rule(each) for each in subsets])

    def needs_python(cause):
        return lambda s: None if "pkg" in s and "python" not in s else cause <= s

    assert finding(["pkg"], None) == ("alone", ["pkg"])
    assert finding(["a", "pkg"], lambda s: "pkg" in s) == ("follows", ["pkg"])
    assert finding(["a", "b", "pkg"], lambda s: "b" in s) == ("companions", ["b"])
    assert finding(["a", "b", "pkg"], lambda s: {"a", "pkg"} <= s) == ("companions", ["a", "pkg"])
    assert finding(["pkg", "python"], needs_python({"pkg"})) == ("needed", ["pkg"])
    assert finding(["a", "pkg", "python"], needs_python({"python"})) == ("companions", ["python"])
    assert finding(["pkg", "python"], lambda s: None) == ("entangled", ["pkg", "python"])
