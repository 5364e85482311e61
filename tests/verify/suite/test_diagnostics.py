import pytest

from atlas_verify.suite.diagnostics import Diagnostic, read_diagnostics


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ("a b.x:3: error: bad  [misc]\na b.x:3: note: see the manual\n", "error: bad [misc]"),
        ("./a b.x:3:1: F401 unused\n", "F401 unused"),
        ("vet: ./a b.x:3:9: undefined: y\n", "undefined: y"),
        ("F401 [*] unused\n --> a b.x:3:8\n  |\n", "F401 [*] unused"),
        ("warning: idle\n --> c.x:1:1\nerror[E1]: bad\n  --> a b.x:3:5\n", "error[E1]: bad"),
        ("/repo/app/a b.x\n  /repo/app/a b.x:3:5 - error: bad\n", "error: bad"),
        ("a b.x(3,5): error TS2322: bad\n", "error TS2322: bad"),
        ("\n/repo/app/a b.x\n  1:1  warning  idle  w\n  3:7  error  bad  rule\n\n", "bad rule"),
        ("[ERROR] /repo/app/a b.x:[3,9] cannot find symbol\n", "cannot find symbol"),
    ],
)
def test_an_error_is_read_with_its_place_and_notes_and_warnings_are_not(output, message):
    assert read_diagnostics(output, "app", "/repo") == [Diagnostic("app/a b.x", 3, message)]
