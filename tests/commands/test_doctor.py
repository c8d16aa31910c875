def test_doctor(lab, index, engine):
    lab.use(index)
    checks = {each["name"]: each["ok"] for each in lab.json("doctor")["checks"]}
    assert checks[engine] and checks["index"] and checks["disk"]
    index.status = 503
    assert "no  index" in lab("doctor", status=3).out
