"""Each network's work on a page, beside its share of the 10 GMAC allowed: python -m tests.benchmarks.budget"""

from collections import Counter
from functools import cache
from unittest.mock import patch

from ai_edge_litert.interpreter import Interpreter

from models import runtime
from models.analysis import profile_of
from scanner.files import read_pages
from tests.benchmarks.trials import rows_of

SHARES = {"segmenter": 4.4, "classifier": 1.4, "recogniser": 1.2, "style": 3.0}
"""These are in GMAC for a page. The networks that are not named do too little to count."""
PAGES = 12


@cache
def multiplications_per_input(name):
    """Count a network's multiply-accumulates at the shape that it was exported with, for each number of its input."""
    interpreter = Interpreter(str(runtime.weights_folder() / f"{name}.tflite"))
    shapes = {each["index"]: each["shape"].astype(int) for each in interpreter.get_tensor_details()}
    total = 0
    for op in interpreter._get_ops_details():
        if "CONV" in op["op_name"] or op["op_name"] == "FULLY_CONNECTED":
            transposed = op["op_name"] == "TRANSPOSE_CONV"
            places = shapes[op["inputs"][2] if transposed else op["outputs"][0]][:-1].prod()
            total += places * shapes[op["inputs"][1]].prod()
    return total / interpreter.get_input_details()[0]["shape"].prod()


def work_on_a_page(count=PAGES):
    """Give the mean GMAC of each kind of network over some pages of `latin-page`."""
    files = sorted({file for file, _, _ in rows_of("latin-page")})
    names = {runtime.network(file.stem): file.stem for file in runtime.weights_folder().glob("*.tflite")}
    with patch.object(runtime.Network, "quantised", autospec=True, side_effect=runtime.Network.quantised) as runs:
        for file in files[:: len(files) // count][:count]:
            profile_of(read_pages(file))
    work = Counter()
    for network, batch in (call.args for call in runs.call_args_list):
        work[names[network].split("-")[0]] += multiplications_per_input(names[network]) * batch.size / count / 1e9
    return work


def main():
    work = work_on_a_page()
    print("| Network | GMAC | Share |")
    for name, gmac in work.most_common():
        print(f"| {name} | {gmac:.2f} | {SHARES.get(name, '')} |")
    print(f"| All | {work.total():.1f} | {sum(SHARES.values()):.0f} |")


if __name__ == "__main__":
    main()
