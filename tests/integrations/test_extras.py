"""Without its library, an integration names the extra that installs it."""

from tests.support import run_python

SCRIPT = """
import sys
sys.modules.update(dict.fromkeys(["sklearn", "river", "onnx", "dask", "distributed"]))
import winnowkit, winnowkit.dask

model = winnowkit.Perceptron().fit([[0], [1]], [0, 1])
for use in (
    model.get_metadata_routing,
    lambda: __import__("winnowkit.river"),
    lambda: winnowkit.to_onnx(model),
    lambda: winnowkit.dask.fit(model, ["train.svm"]),
):
    try:
        use()
    except ImportError as error:
        print(str(error).split()[-1])
"""


def test_each_names_its_extra():
    extras = [f'"winnowkit[{name}]"' for name in ("sklearn", "river", "onnx", "dask")]
    assert run_python("-c", SCRIPT).stdout.split() == extras
