from mainblock.models.page.classes import ClassIndex


def test_elements_are_found_by_whole_class_names():
    index = ClassIndex(["", "note wide", "footnote", "wide\tnote", "note wide", "tip"])

    assert index.having({"note"}).tolist() == [False, True, False, True, True, False]
    assert index.having({"tip", "footnote", "absent"}).tolist() == [False, False, True, False, False, True]
    assert not index.having({"foot"}).any()
